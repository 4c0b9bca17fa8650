"""Write and read the model file: versioned JSON, described in docs/formats.md."""

import codecs
from collections import Counter
from functools import cache
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from linreg_cli.errors import DataError, LinregError
from linreg_cli.files.outputs import PathLike, write_file
from linreg_cli.model.model import Model
from linreg_cli.model.saved.convert import to_document, to_model
from linreg_cli.model.saved.migrations import MIGRATIONS
from linreg_cli.model.saved.schema import KIND, MODEL_FORMAT, Document
from linreg_cli.model.saved.validate import Damaged

MEND = "Write one with `linreg fit ... --save FILE`."


def save_model(model: Model, path: PathLike) -> None:
    """A line for each key, so that a model under version control has a readable diff."""
    keys = vars(to_document(model)).items()
    lines = (b' "%s": %s' % (key.encode(), orjson.dumps(value)) for key, value in keys)
    write_file(path, b"{\n" + b",\n".join(lines) + b"\n}\n")


def load_model(path: PathLike) -> Model:
    content = _read_json(path)
    version = content.get("format")
    if isinstance(version, int) and version > MODEL_FORMAT:
        raise DataError(
            f"{path} has model format {version}, and this linreg reads up to {MODEL_FORMAT}. "
            "Upgrade linreg to open it."
        )
    if version not in (*MIGRATIONS, MODEL_FORMAT) or content.get("kind") != KIND:
        raise DataError(f"{path} is not a linreg model. {MEND}")
    try:
        while content["format"] != MODEL_FORMAT:
            content = MIGRATIONS[content["format"]](content)
        return to_model(_documents().validate_python(content))
    except ValidationError as error:
        problem = _in_plain_words(error, content)
    except KeyError as error:
        problem = f"the key {error} is missing"
    except (Damaged, LinregError) as error:
        problem = str(error).removesuffix(".")
    except (ValueError, TypeError, AttributeError):  # from ragged arrays, or a migration
        problem = "a value has the wrong kind or shape"
    raise DataError(f"The model {path} is damaged ({problem}). {MEND}")


def _in_plain_words(error: ValidationError, content: Any) -> str:
    """Among the keys that lead to a fault, pydantic puts the names of its own types."""
    faults, keys = error.errors(), []
    if error.title != Document.__name__:  # the fit: take the kind of fit that it is nearest to
        keys, content = ["fit"], content["fit"]
        counts = Counter(each["loc"][:1] for each in faults)
        faults.sort(key=lambda each: counts[each["loc"][:1]])
    first = faults[0]
    for key in first["loc"]:
        is_key = isinstance(content, dict) and key in content
        if is_key or (isinstance(content, list) and key in range(len(content))):
            keys.append(str(key))
            content = content[key]
    if first["type"] == "missing":
        return f"the key {'.'.join([*keys, str(first['loc'][-1])])} is missing"
    if isinstance(cause := first.get("ctx", {}).get("error"), LinregError):
        return f"{'.'.join(keys)}: {str(cause).removesuffix('.')}"
    return f"{'.'.join(keys)} has a value that it cannot take"


def _read_json(path: PathLike) -> Any:
    try:
        with open(path, "rb") as file:
            start = file.read(4096).removeprefix(codecs.BOM_UTF8)  # a large CSV fails here
            return orjson.loads(start + file.read() if start.lstrip().startswith(b"{") else b"")
    except OSError as error:
        raise DataError(f"Cannot read the model {path}: {error.strerror}.") from None
    except orjson.JSONDecodeError:
        raise DataError(
            f"{path} is not a linreg model: it is not JSON, or is cut off. {MEND}"
        ) from None


@cache
def _documents() -> TypeAdapter[Document]:
    return TypeAdapter(Document)
