"""A task is all that differs between reading one digit and reading a whole number. A version's card names one."""

from numerant.tasks.base import Query, Task, TaskName
from numerant.tasks.digit import DigitTask
from numerant.tasks.finder import FinderTask
from numerant.tasks.number.task import NumberTask

__all__ = ["TASKS", "DigitTask", "FinderTask", "NumberTask", "Query", "Task", "TaskKind", "TaskName"]

TaskKind = type[DigitTask] | type[NumberTask] | type[FinderTask]
TASKS: dict[TaskName, TaskKind] = {"digit": DigitTask, "number": NumberTask, "finder": FinderTask}
