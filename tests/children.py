"""What the children in the supervisor's tests do."""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

from numerant.errors import NotFound


class Obedient:
    def __init__(self, greeting="", farewell=None):
        if greeting is None:
            raise NotFound("There is no greeting.")
        self.greeting, self.farewell = greeting, farewell

    def __call__(self, order, *arguments):
        return getattr(self, order)(*arguments)

    def close(self):
        if self.farewell:
            self.farewell.touch()

    def greet(self, name):
        print("A library's chatter.", flush=True)
        return f"{self.greeting}, {name}", os.getpid()

    def echo(self, value):
        return value

    def refuse(self, error):
        raise error

    def divide(self):
        return 1 / 0

    def exit(self):
        os._exit(7)

    def hang(self, sign=None):
        if sign:
            sign.touch()
        time.sleep(600)

    def spawn(self):
        self.grandchild = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        return os.getpid(), self.grandchild.pid

    def read_stdin(self):
        return os.read(0, 1)

    def send_pickle(self, path):
        message = pickle.dumps(Touching(path))
        sys.modules["__main__"].messages.send(sys.modules["__main__"].server._replies, message)


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)
