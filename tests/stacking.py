"""Stacks, over HTTP."""

import cv2

import paper
from helpers import wait_for

READER = "numerant.pages.runner"


def small_table(texts=(("12", "34"), ("56", "78"))):
    return paper.file_of(cv2.resize(paper.table(texts)[0][200:560, :660], None, fx=0.8, fy=0.8))


def submit(server, files, **parts):
    reply = server.post("/stacks", files=[("file", each) for each in files.items()], data=parts)
    assert reply.status_code == 202, reply.text
    return reply.headers["location"]


def read(server, url):
    wait_for(lambda: server.get(url).json()["status"] not in ("queued", "running"), 240)
    stack = server.get(url).json()
    assert stack["status"] == "succeeded", stack
    return stack


def files_read(server, url):
    return [page["file"] for page in server.get(f"{url}/pages?limit=200").json()]
