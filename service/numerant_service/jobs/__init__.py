"""Durable training jobs: a queue in the database, a worker, and a child process for each run."""
