"""Opens a Word file's XML parts, within limits."""

from __future__ import annotations

import io
import posixpath
import zipfile
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from asp_policy._base.errors import PolicyError
from asp_policy._documents.document import Reading

MAX_XML_BYTES = 64 * 2**20
_MAX_DEPTH = 150
_CHUNK = 2**18


class Package:
    """Names lose their namespaces, which differ between Word's two dialects."""

    def __init__(self, data: bytes, reading: Reading) -> None:
        self._reading = reading
        self._room = MAX_XML_BYTES
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise self._damaged() from None
        self._main = next(iter(self._targets("", "officeDocument")), "word/document.xml")
        main = self._parse(self._main) if self._main in self._archive.namelist() else None
        if main is None or main.tag != "document":
            raise reading.refusal("it is a zip archive, but not a Word document", "save it as DOCX or PDF")
        self.document = main

    def parts(self, kind: str) -> list[Element]:
        """Those of a kind, such as "footnotes", that the document refers to."""
        return [self._parse(name) for name in self._targets(self._main, kind)]

    def _targets(self, part: str, kind: str) -> list[str]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", name + ".rels")
        return sorted(
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in (self._parse(listing) if listing in self._archive.namelist() else [])
            if link.get("Type", "").endswith("/" + kind) and link.get("TargetMode") != "External"
        )

    def _parse(self, name: str) -> Element:
        parser = XMLParser(target=_Builder(self._reading))
        try:
            self._room -= self._archive.getinfo(name).file_size  # no more than that is ever unpacked
            if self._room < 0:
                cause = f"it unpacks to more than {MAX_XML_BYTES // 2**20} MB"
                raise self._reading.refusal(cause, code="too-large")
            with self._archive.open(name) as part:
                while chunk := part.read(_CHUNK):
                    self._reading.budget.check()
                    parser.feed(chunk)
            root: Element = parser.close()
        except PolicyError:
            raise
        except RuntimeError:
            raise self._reading.refusal("it is encrypted, or packed in an unknown way") from None
        except Exception:  # each method of packing fails in its own way
            raise self._damaged() from None
        return root

    def _damaged(self) -> PolicyError:
        return self._reading.refusal("the DOCX file is damaged", "fetch or save it again")


class _Builder:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._tree = TreeBuilder()
        self._depth = 0
        self.data = self._tree.data
        self.close = self._tree.close

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self._reading.refusal(f"its elements are nested more than {_MAX_DEPTH} deep")
        self._tree.start(_local(tag), {_local(name): value for name, value in attributes.items()})

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._tree.end(_local(tag))

    def doctype(self, *_: object) -> None:
        raise self._reading.refusal("it declares XML entities, which Word never does")


def _local(name: str) -> str:
    return name.rpartition("}")[2]
