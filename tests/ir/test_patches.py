"""A table of patches is applied whole, or refused with the version that does not fit."""

import textwrap
from dataclasses import replace
from types import SimpleNamespace

import pytest
import xdsl

import tritonx
from tritonx.ir.patches import Patch, apply_patches
from tritonx.ir.xdsl_patches import PATCHES


def doubling(owner, name, parameters):
    return Patch(owner, name, parameters, "double it", lambda original, *args: 2 * original(*args))


@pytest.mark.parametrize("parameters", ["left, right", "left, ...", "left, right, ...", "..."])
def test_the_wrapper_gets_the_original(parameters):
    other = SimpleNamespace(add=lambda left, right: left + right)
    apply_patches("Other", "1.2", [doubling(other, "add", parameters)])
    assert other.add(1, 2) == 6


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (("json", "gone", ""), "json.gone() to double it, but it is missing"),
        (("json:Gone", "decode", "self"), "but it is missing"),
        (("json:JSONDecoder", "raw_decode", "self, s"), "but it takes (self, s, idx)"),
        (("json:JSONDecoder", "raw_decode", "self, text, ..."), "but it takes (self, s, idx)"),
    ],
)
def test_a_mismatch_names_the_version_and_changes_nothing(row, problem):
    other = SimpleNamespace(add=lambda left, right: left + right)
    with pytest.raises(tritonx.Error, match=r"does not work with Other 1\.2") as refusal:
        apply_patches("Other", "1.2", [doubling(other, "add", "..."), doubling(*row)])
    assert problem in str(refusal.value)
    assert other.add(1, 2) == 3


def test_a_profilers_wrapper_is_no_mismatch(monkeypatch):
    fill, calls = textwrap.TextWrapper.fill, []

    def profiled(self, *args, **kwargs):
        calls.append(args)
        return fill(self, *args, **kwargs)

    monkeypatch.setattr(textwrap.TextWrapper, "fill", profiled)
    apply_patches("Other", "1.2", [doubling("textwrap:TextWrapper", "fill", "self, text")])
    assert textwrap.fill("ab") == "abab"
    assert calls == [("ab",)]


def test_the_projects_own_change_to_any_arguments_is_a_mismatch():
    with pytest.raises(tritonx.Error, match=r"but it takes \(popenargs, kwargs\)"):
        apply_patches("Other", "1.2", [doubling("subprocess", "check_call", "command")])


def test_each_row_of_xdsls_table_fits_the_installed_version():
    apply_patches("xDSL", xdsl.__version__, [replace(row, wrapper=None) for row in PATCHES])
    assert all(row.reason for row in PATCHES)
