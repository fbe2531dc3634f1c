"""Answer the controller's questions in parallel, and print the answers on one marked line."""

import base64
import functools
import json
import os
import sys
import zlib

from .support import together

MYPY = False
if MYPY:
    from typing import Any, Dict, List


def answer(function, arguments):
    # type: (str, List[Any]) -> Dict[str, Any]
    part, name = function.split(".")
    try:
        return {"value": getattr(sys.modules["probe." + part], name)(*arguments)}
    except Exception as error:
        # The message is left out, because it may quote what was being read.
        return {"crash": type(error).__name__}


def main(request):
    # type: (Dict[str, Any]) -> None
    answers = together([functools.partial(answer, *question) for question in request["questions"]], request["seconds"])
    packed = base64.b64encode(zlib.compress(json.dumps(answers).encode("ascii"))).decode("ascii")
    sys.stdout.write("\n%s answer %s end\n" % (request["mark"], packed))
    sys.stdout.flush()
    # A thread may still hang in a name look-up.
    os._exit(0)
