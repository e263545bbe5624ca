"""The models that a run can hold."""

from jaxmuto.errors import InputError
from jaxmuto.tagging.task import TagTask
from jaxmuto.task import Task
from jaxmuto.topics.task import TopicTask

TASKS: dict[str, type[Task]] = {task.kind: task for task in (TopicTask, TagTask)}


def task_class(model: object) -> type[Task]:
    """The task of the model that a config names."""
    if not isinstance(model, str) or model not in TASKS:
        found = "is missing" if model is None else f"= {model!r} is unknown"
        valid = " or ".join(f'model = "{kind}"' for kind in TASKS)
        raise InputError(f"model {found}; set {valid}")
    return TASKS[model]
