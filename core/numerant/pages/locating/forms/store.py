"""Forms by name, in a folder or in S3."""

import json
import secrets
import threading
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, Field

from numerant.errors import Conflict, NotFound
from numerant.inputs.images import encode_png
from numerant.pages.definition import Column, Definition, FormField
from numerant.pages.learning.learnt import Learnt
from numerant.pages.locating.forms.form import Form, FormPage, LeftOut
from numerant.registry.storage import Storage, checked_name, pack, unpack

KEPT_LOADED, KEPT_OFFERS = 8, 20
LEARNT, OFFERS = "learnt.msgpack", "offers.json"


class PageInfo(BaseModel):
    width: int
    height: int
    sheets: int = Field(description="How many sheets this page was defined from.")


class FormInfo(BaseModel):
    name: str
    title: str | None = None
    fields: list[FormField]
    columns: list[Column] = []
    checks: list[str]
    blank: bool | None = None
    pages: list[PageInfo]
    left_out: list[LeftOut] = Field(default=[], description="The sheets just sent that were of no use, and why.")
    learnt_from: str | None = Field(
        default=None, description="If its pages have taught a model: give this to POST /stacks to read with that."
    )


class FormStore:
    """A form is two files: a small one that is replaced whole, and the pictures that it names."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._lock = storage, threading.Lock()
        self._loaded: dict[bytes, Form] = {}

    def infos(self) -> list[FormInfo]:
        records = (self._storage.read(key) for key in self._storage.keys("forms/") if key.endswith("/form.json"))
        return [FormInfo.model_validate_json(record) for record in records if record]

    def check_free(self, name: str, title: str | None = None) -> None:
        if self._storage.exists(_key(name)):
            raise Conflict(f"There is already a form {title or name!r}. Replace it, or delete it first.")

    def save(self, name: str, form: Form, *, replace: bool = False) -> FormInfo:
        key, before = _key(name), self._storage.read(_key(name))
        # A name of their own for each save's pictures, so that no reader sees one form's fields on another's sheet.
        pictures = f"{secrets.token_hex(8)}.npz"
        self._storage.write(_key(name, pictures), _packed_pages(form.pages))
        info = _info(name, form)
        record = json.dumps({"pictures": pictures, **info.model_dump(exclude_defaults=True)}).encode()
        if replace:
            self._storage.write(key, record)
            if before:
                self._storage.delete(_key(name, json.loads(before)["pictures"]))
        elif not self._storage.create(key, record):
            self._storage.delete(_key(name, pictures))
            raise Conflict(f"There is already a form {name!r}. Replace it, or delete it first.")
        return info.model_copy(update={"left_out": list(form.left_out)})

    def redefine(self, name: str, definition: Definition) -> FormInfo:
        """Keep its sheets, unless it is now a form of columns, which has none."""
        pages = self.load(name).pages
        return self.save(name, Form(definition, [] if definition.columns else pages), replace=True)

    def info(self, name: str) -> FormInfo:
        return FormInfo.model_validate_json(self._record(name))

    def load(self, name: str) -> Form:
        """The form as it now stands. While that does not change, it is the same object."""
        for _ in range(3):  # it may be replaced between the two reads
            record = self._record(name)
            if form := self._loaded.get(record):
                return form
            fields = json.loads(record)
            if pictures := self._storage.read(_key(name, fields.pop("pictures"))):
                form = Form(Definition.parse(fields), _unpacked_pages(unpack(pictures)))
                with self._lock:
                    self._loaded = dict([*self._loaded.items(), (record, form)][-KEPT_LOADED:])
                return form
        raise Conflict(f"The pictures of the form {name!r} are missing. Define it again.")

    def delete(self, name: str) -> None:
        self._record(name)
        self._storage.delete(_key(name))
        self._storage.clear(f"forms/{name}/")
        self._loaded = {}

    def offer(self, name: str, source: str, learnt: Learnt | None = None) -> None:
        """Note that a stack has learnt from the form's pages. With `learnt`, the form keeps the model itself."""
        if learnt:
            self._storage.write(_key(name, LEARNT), learnt.packed())
        others = [each for each in self.offers(name) if each != source]
        self._storage.write(_key(name, OFFERS), json.dumps([source, *others][:KEPT_OFFERS]).encode())
        if not self._storage.exists(_key(name)):  # it has been deleted, perhaps just now
            for file in (LEARNT, OFFERS):
                self._storage.delete(_key(name, file))

    def offers(self, name: str) -> list[str]:
        """The latest first. A stack among them may have gone."""
        return list(json.loads(self._storage.read(_key(name, OFFERS)) or b"[]"))

    def learnt(self, name: str) -> Learnt | None:
        return Learnt.unpacked(stored) if (stored := self._storage.read(_key(name, LEARNT))) else None

    def _record(self, name: str) -> bytes:
        if (record := self._storage.read(_key(name))) is None:
            raise NotFound(f"There is no form {name!r}.")
        return record


def form_to_bytes(form: Form) -> bytes:
    """A copy that later changes to the stored form do not reach."""
    definition = np.frombuffer(form.definition.model_dump_json(exclude_defaults=True).encode(), np.uint8)
    return pack({"definition": definition, **unpack(_packed_pages(form.pages))})


def form_from_bytes(data: bytes) -> Form:
    arrays = unpack(data)
    return Form(Definition.parse(json.loads(arrays["definition"].tobytes())), _unpacked_pages(arrays))


def _key(name: str, file: str = "form.json") -> str:
    return f"forms/{checked_name(name, 'form')}/{file}"


def _info(name: str, form: Form) -> FormInfo:
    pages = [PageInfo(width=page.size[0], height=page.size[1], sheets=page.sheets) for page in form.pages]
    return FormInfo(name=name, pages=pages, **{key: getattr(form.definition, key) for key in Definition.model_fields})


def _packed_pages(pages: list[FormPage]) -> bytes:
    arrays: dict[str, Any] = {"pages": [(*page.size, page.sheets) for page in pages]}
    for at, page in enumerate(pages):
        pictures = {"reference": page.reference} | ({"common": page.common} if page.sheets > 1 else {})
        arrays |= {f"{kind}-{at}": np.frombuffer(encode_png(each), np.uint8) for kind, each in pictures.items()}
    return pack(arrays)


def _unpacked_pages(arrays: dict[str, Any]) -> list[FormPage]:
    pages = []
    for at, (width, height, sheets) in enumerate(arrays["pages"].tolist()):
        reference: Any = cv2.imdecode(arrays[f"reference-{at}"], cv2.IMREAD_GRAYSCALE)
        common: Any = cv2.imdecode(arrays[f"common-{at}"], cv2.IMREAD_GRAYSCALE) if sheets > 1 else reference
        pages.append(FormPage(reference, (width, height), common, sheets))
    return pages
