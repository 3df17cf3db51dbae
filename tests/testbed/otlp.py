"""OTLP profiles, held to the rules of profiles.proto that protobuf does not check."""

import base64
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testbed.profile import Stacks
from testbed.readers import decode_otlp

_TABLES = ("mapping", "location", "function", "link", "string", "attribute", "stack")


@dataclass
class Sample:
    frames: list[dict[str, Any]]  # The root first.
    attributes: dict[str, Any]
    values: list[int]
    times: list[int]
    link: tuple[str, ...] = ()  # The ids of its trace and its span, in hex.


@dataclass
class OtlpProfile:
    resource: dict[str, Any]
    sample_type: str  # As in "cpu/nanoseconds".
    period_type: str
    period: int
    attributes: dict[str, Any]
    samples: list[Sample] = field(default_factory=list)

    def stacks(self) -> Stacks:
        stacks = Stacks()
        for sample in self.samples:
            stacks[tuple(frame["name"] for frame in sample.frames)] += sum(sample.values)
        return stacks


def _is_zero(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_zero, value.values()))
    return value in (0, "0", "", [], "A" * 22 + "==", "A" * 11 + "=")  # The last two are ids.


def _by_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    assert len(dict(pairs)) == len(pairs) and all(key for key, _ in pairs), pairs
    return {key: int(value["int_value"]) if "int_value" in value else value["string_value"]
            for key, value in pairs}


class _Dictionary:
    def __init__(self, tables: Any) -> None:
        self._tables = {name: tables[f"{name}_table"] for name in _TABLES}
        self._used: dict[str, set[int]] = {name: {0} for name in _TABLES}
        for name, table in self._tables.items():
            assert _is_zero(table[0]), f"the first {name} is not the zero value"
            assert len(set(map(json.dumps, table))) == len(table), f"a {name} is there twice"

    def at(self, name: str, index: int) -> Any:
        assert 0 <= index < len(self._tables[name]), f"there is no {name} {index}"
        self._used[name].add(index)
        return self._tables[name][index]

    def check_all_were_used(self) -> None:
        for name, table in self._tables.items():
            assert len(self._used[name]) == len(table), f"nothing refers to some {name}"

    def attributes(self, owner: Any) -> dict[str, Any]:
        listed = [self.at("attribute", index) for index in owner["attribute_indices"]]
        for each in listed:
            self.at("string", each["unit_strindex"])
        return _by_key([(self.at("string", each["key_strindex"]), each["value"])
                        for each in listed])

    def value_type(self, value: Any) -> str:
        return "/".join(self.at("string", value[f"{part}_strindex"]) for part in ("type", "unit"))

    def frame(self, index: int) -> dict[str, Any]:
        location = self.at("location", index)
        mapping = self.at("mapping", location["mapping_index"])
        address = int(location["address"])
        assert int(mapping["memory_start"]) <= address <= int(mapping["memory_limit"])
        (line,) = location["lines"]
        function = self.at("function", line["function_index"])
        name, _, file = (self.at("string", function[f"{part}_strindex"])
                         for part in ("name", "system_name", "filename"))
        assert name
        return {"name": name, "file": file, "line": int(line["line"]), "address": address,
                "module": self.at("string", mapping["filename_strindex"]),
                **self.attributes(mapping), **self.attributes(location)}


def _read_profile(raw: Any, resource: dict[str, Any], dictionary: _Dictionary) -> OtlpProfile:
    profile = OtlpProfile(resource, dictionary.value_type(raw["sample_type"]),
                          dictionary.value_type(raw["period_type"]), int(raw["period"]),
                          dictionary.attributes(raw))
    assert profile.period > 0
    start, identities = int(raw["time_unix_nano"]), set()
    for sample in raw["samples"]:
        values = list(map(int, sample["values"]))
        times = list(map(int, sample["timestamps_unix_nano"]))
        assert len(values) == (len(times) or 1)
        assert all(start <= time < start + int(raw["duration_nano"]) for time in times)
        link = dictionary.at("link", sample["link_index"])
        ids = tuple(base64.b64decode(link[name]).hex() for name in ("trace_id", "span_id"))
        assert tuple(map(len, ids)) == (32, 16)
        locations = dictionary.at("stack", sample["stack_index"])["location_indices"]
        profile.samples.append(Sample([dictionary.frame(index) for index in reversed(locations)],
                                      dictionary.attributes(sample), values, times,
                                      ids if sample["link_index"] else ()))
        identities.add((sample["stack_index"], frozenset(sample["attribute_indices"]), ids))
    assert len(identities) == len(profile.samples), "samples that are alike were not joined"
    return profile


def read_otlp(path: Path) -> list[OtlpProfile]:
    message = decode_otlp(path)
    dictionary = _Dictionary(message["dictionary"])
    profiles = []
    for owner in message["resource_profiles"]:
        resource = _by_key([(pair["key"], pair["value"])
                            for pair in owner["resource"]["attributes"]])
        (scoped,) = owner["scope_profiles"]
        assert scoped["scope"]["name"] == "hotwick"
        profiles += [_read_profile(raw, resource, dictionary) for raw in scoped["profiles"]]
    dictionary.check_all_were_used()
    return profiles
