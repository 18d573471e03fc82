"""`cmake --install`, from this build and from a fresh clone."""

import os
import re
import shutil

import harness
import pytest
from harness import ROOT, events
from shell import BUILD, attempt, output


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    path = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", path)
    return path


def check_main_job(prefix, serve, monkeypatch):
    program = prefix / "bin/dedupd"
    assert output(program, "pipe", "--key", "id", input='{"id":1}\n{"id":1,"a":2}\n', cwd="/") == '{"id":1}'
    monkeypatch.setattr(harness, "BINARY", str(program))
    daemon = serve(config=(prefix / "etc/dedupd/dedupd.conf").read_text(), cwd="/")
    assert daemon.verdicts(events([1, 2, 1])) == ["new", "new", "seen"]


def test_the_installed_program_does_its_main_job(prefix, serve, monkeypatch):
    check_main_job(prefix, serve, monkeypatch)


def test_a_clone_builds_and_installs_a_program_that_outlives_it(tmp_path, serve, monkeypatch):
    clone = tmp_path / "clone"
    output("git", "clone", f"file://{ROOT}", clone)
    # The same flags as the main build, so that ccache can answer if that build used it.
    flags = re.findall(r"^DEDUPD_WERROR:.*", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    flags += ["DEDUPD_TESTS=OFF"] + ["CMAKE_CXX_COMPILER_LAUNCHER=ccache"] * bool(shutil.which("ccache"))
    output("cmake", "-S", clone, "-B", clone / "build", "-G", "Ninja", *(f"-D{flag}" for flag in flags))
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", len(os.sched_getaffinity(0)))
    output("cmake", "--build", clone / "build", "-j", jobs, env=os.environ | {"CCACHE_BASEDIR": str(clone)})
    output("cmake", "--install", clone / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)
    check_main_job(tmp_path / "prefix", serve, monkeypatch)


def test_the_units_name_the_installed_files_and_verify(prefix):
    units = prefix / "lib/systemd/system"
    start = f"ExecStart={prefix}/bin/dedupd serve --config {prefix}/etc/dedupd/dedupd.conf\n"
    assert start in (units / "dedupd.service").read_text()
    result = attempt(
        "systemd-analyze", "verify", *units.iterdir(), env=os.environ | {"MANPATH": f"{prefix}/share/man"}
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_a_second_install_keeps_the_config_file(tmp_path):
    config = tmp_path / "etc/dedupd/dedupd.conf"
    output("cmake", "--install", BUILD, "--prefix", tmp_path)
    assert "\nlisten = unix:/run/dedupd/dedupd.sock\nstate_dir = /var/lib/dedupd\n" in config.read_text()
    config.write_text("key = id\n")
    output("cmake", "--install", BUILD, "--prefix", tmp_path)
    assert config.read_text() == "key = id\n"


def flags_in_help(prefix, command):
    flags = re.findall(r"^  (-\S+)", output(prefix / "bin/dedupd", command, "--help"), re.MULTILINE)
    assert len(flags) > 5
    return flags


def man(prefix, page):
    result = attempt("man", "--warnings", "-M", prefix / "share/man", page)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_man_pages_have_every_flag_and_setting(prefix):
    program, settings = man(prefix, "dedupd"), man(prefix, "dedupd.conf")
    for flag in flags_in_help(prefix, "pipe") + flags_in_help(prefix, "ask"):
        assert f"  {flag}" in program
    for flag in set(flags_in_help(prefix, "serve")) - {"--config"}:
        assert f"  {flag.lstrip('-').replace('-', '_')} = " in settings


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        ("p", "pipe plan"),
        ("serve --tls-c", "--tls-cert --tls-client-ca"),
        ("plan --when-full ''", "forget grow refuse saturate"),
        ("plan --when-full = g", "grow"),
        ("plan --capacity ''", ""),
        ("pipe --dry-run b", "bin"),
        ("serve --config e", "etc"),
    ],
)
def test_bash_completes_commands_flags_and_values(prefix, words, offers):
    script = f"""source share/bash-completion/completions/dedupd
        COMP_WORDS=(dedupd {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _dedupd; echo "${{COMPREPLY[@]}}" """
    assert sorted(output("bash", "-c", script, cwd=prefix).split()) == offers.split()


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("che", "check-config"),
        ("plan --when-full=sa", "plan --when-full=saturate"),
        ("serve --max-l", "serve --max-line"),
    ],
)
def test_zsh_completes_commands_flags_and_values(prefix, typed, completed):
    # Completion needs a terminal. The shell in it runs the completed line, and so prints it.
    setup = "fpath+=($PWD/share/zsh/site-functions); autoload compinit; compinit -uD"
    setup += "; dedupd() { echo got $@; exit }"
    script = f"""zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell '{setup}; echo re""ady'; zpty -r shell text '*ready*'
        zpty -w shell $'dedupd {typed}\\t'; zpty -r shell"""
    assert f"got {completed}" in output("zsh", "-fc", script, cwd=prefix)
