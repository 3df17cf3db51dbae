"""Other profilers' files, read by `report`, `export` and `diff`."""

import gzip
import json

import pytest

from testbed.paths import REPOSITORY
from testbed.process import run

KNOWN = REPOSITORY / "tests" / "recordings" / "version-1.wick"
TEXT = "main;Shop.sell;Map<int, größe>.get 600\nmain;Shop.sell 300\nmain;[kernel] 100\n"


def lines_of(hotwick, path):
    ran = hotwick.run("export", path, "-f", "collapsed")
    return sorted(ran.stdout.splitlines()), ran.stderr


@pytest.mark.parametrize("content", [
    TEXT.encode(),
    TEXT.rstrip().encode(),
    TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    TEXT.replace("\n", "\r").encode(),
    TEXT.replace("\n", "\r\n").encode("utf-16"),
    ("\n# a note\n" + TEXT.replace("00\n", "00 \t\n\n  ").replace(" 300", "\t300")).encode(),
    (TEXT.replace(" 600", " 599") + "main;Shop.sell;Map<int, größe>.get 1\nidle 0\n").encode(),
], ids=["clean", "unended", "windows", "cr", "utf-16", "blanks", "repeated"])
def test_collapsed_text_reads_alike_however_it_was_saved(hotwick, tmp_path, content):
    (tmp_path / "any.name").write_bytes(content)
    assert lines_of(hotwick, "any.name") == (sorted(TEXT.splitlines()), "")


def test_an_export_comes_back_whole_through_a_pipe(hotwick):
    exported = hotwick.run("export", KNOWN, "-f", "collapsed").stdout
    again = hotwick.run("export", "/dev/stdin", "-f", "collapsed", stdin=exported).stdout
    assert sorted(again.splitlines()) == sorted(exported.splitlines())


def test_no_view_invents_a_time(hotwick, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    report = hotwick.run("report", "a.txt").stdout
    assert "\n\n1000 samples, of no known interval\n" in report
    assert " 60.0%   60.0%  Map<int, größe>.get\n" in report and "Too few" not in report
    [profile] = json.loads(hotwick.run("export", "a.txt", "-f", "speedscope").stdout)["profiles"]
    assert (profile["unit"], profile["endValue"]) == ("none", 1000)
    assert "draws times" in hotwick.run("export", "a.txt", "-f", "chrome", check=False).stderr
    hotwick.run("export", "a.txt", "-o", "a.pb.gz")
    assert "of 1000 total" in run(["go", "tool", "pprof", "-top", tmp_path / "a.pb.gz"]).stdout


def test_diff_takes_a_count_for_that_many_samples(hotwick, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    (tmp_path / "b.txt").write_text(TEXT + "main;Shop.audit 100\n")
    gate = hotwick.run("diff", "a.txt", "b.txt", "--fail-above", "5%", check=False)
    assert gate.returncode == 3 and "Shop.audit rose by 9.1 points" in gate.stderr
    hotwick.run("diff", "a.txt", "b.txt", "--fail-above", "10%")


@pytest.mark.parametrize("content, warning", [
    (TEXT + "main;Sho", "is cut short at byte 78 (line 4)"),
    (TEXT + "main 1.5\nmain -2\n", "is damaged at byte 78 (line 4): 2 of its lines"),
    ("stack count\n" + TEXT, "is damaged at byte 0 (line 1)"),
    (TEXT + "a;" * 200_000 + "b 1\n", "is damaged at byte 78"),
], ids=["cut", "counts", "title", "deep"])
def test_the_good_lines_of_a_bad_file_are_read(hotwick, tmp_path, content, warning):
    (tmp_path / "a.txt").write_text(content)
    lines, stderr = lines_of(hotwick, "a.txt")
    assert lines == sorted(TEXT.splitlines()) and warning in stderr


def test_counts_that_cannot_be_added_up_are_refused(hotwick, tmp_path):
    (tmp_path / "a.txt").write_text(f"{TEXT}main {2 ** 63}\n")
    ran = hotwick.run("report", "a.txt", check=False)
    assert ran.returncode == 1 and "over a limit at byte 78" in ran.stderr


def test_any_format_may_be_gzipped_in_several_members(hotwick, tmp_path):
    (tmp_path / "a").write_bytes(b"".join(gzip.compress(line.encode())
                                          for line in TEXT.splitlines(keepends=True)))
    assert lines_of(hotwick, "a") == (sorted(TEXT.splitlines()), "")
    (tmp_path / "a").write_bytes(gzip.compress(KNOWN.read_bytes()))
    assert lines_of(hotwick, "a") == lines_of(hotwick, KNOWN)


@pytest.mark.parametrize("content, cause", [
    (b"<html>", ".nettrace, pprof or collapsed text"),
    (gzip.compress(bytes(1 << 21)) * 4000, ".nettrace, pprof or collapsed text"),
    (gzip.compress(b"a 1\n" * (1 << 20)) * 257, "unpacks to over the limit of 1 GB"),
    (gzip.compress(TEXT.encode())[:11], "cut short at byte 11 of its gzip stream"),
    (b"Nettrace\0\0\0\0\7" + bytes(40), "version 7 of the nettrace format"),
], ids=["foreign", "zeros", "bomb", "cut", "newer"])
def test_what_cannot_be_read_is_refused_with_its_cause(hotwick, tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    ran = hotwick.run("report", "a", check=False)
    assert ran.returncode == 1 and cause in ran.stderr
