"""What the sandbox promises, also where reflection avoids the rewrite of a script."""

import os
import select
import socket
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssisexpr import Error, LimitError, UnsupportedError, UsageError, limits
from ssisexpr.packages.scripting import toolchain, wire

from ..script_builder import code, needs_mono, said
from ..task_builder import chain

# Reaches Mono's own members, and says what came of it. Its `catch` only sees an exception's name.
UNWRITTEN = """
    static Type Real(Type neighbour, string name) =>
        (Type)typeof(System.Reflection.Assembly).GetMethod("GetType", new[] { typeof(string) })
            .Invoke(neighbour.Assembly, new object[] { name });
    static object Call(Type type, string name, params object[] given) =>
        name == "new" ? Activator.CreateInstance(type, given)
            : type.GetMethod(name, given.Select(each => each.GetType()).ToArray()).Invoke(null, given);
    void Attempt(Type neighbour, string type, string name, params object[] given)
    {
        var task = System.Threading.Tasks.Task.Run(() => Call(Real(neighbour, type), name, given));
        ((IAsyncResult)task).AsyncWaitHandle.WaitOne();
        Say(task.IsFaulted ? task.Exception.InnerException.GetBaseException().GetType().Name : task.Result ?? "null");
    }
"""  # noqa: E501


def children():
    """The ids of this process's children, and of theirs."""
    found, waiting = set(), [os.getpid()]
    while waiting:
        for listing in Path(f"/proc/{waiting.pop()}/task").glob("*/children"):
            waiting += (own := listing.read_text().split())
            found.update(own)
    return found


@needs_mono
def test_a_script_reaches_no_file_listener_process_or_variable_of_ours(
    here, shop, run, monkeypatch
):
    monkeypatch.setenv("NIGHTLY_MODE", "full")
    private, mapped = here.write("private/mine.txt", "kept apart"), here.write("data/a.txt", "open")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"""
            Attempt(typeof(object), "System.Math", "Abs", -1);
            foreach (string path in new[] {{ "{private}", "{mapped}", "/etc/passwd" }})
                Attempt(typeof(object), "System.IO.File", "Exists", path);
            foreach (string path in new[] {{ "/new", "/ssisexpr/new", "/usr/lib/new" }})
                Attempt(typeof(object), "System.IO.File", "WriteAllText", path, "");
            Attempt(typeof(Uri), "System.Net.Sockets.TcpClient", "new", "127.0.0.1", {listener.getsockname()[1]});
            Attempt(typeof(Uri), "System.Net.Sockets.TcpClient", "new");
            var start = Call(Real(typeof(Uri), "System.Diagnostics.ProcessStartInfo"), "new", "/usr/bin/mono");
            start.GetType().GetProperty("UseShellExecute").SetValue(start, false);
            Attempt(typeof(Uri), "System.Diagnostics.Process", "Start", start);
            Attempt(typeof(object), "System.Environment", "GetEnvironmentVariable", "NIGHTLY_MODE");
            Say(Environment.GetEnvironmentVariable("nightly_mode") ?? "null", Environment.GetEnvironmentVariables().Count);
        """  # noqa: E501
        code(shop, "Probe", body, members=UNWRITTEN)
        heard = said(run(shop))
        assert not select.select([listener], [], [], 0)[0]
    assert heard[:4] == ["1", "False", "False", "False"]
    assert set(heard[4:7]) <= {"IOException", "UnauthorizedAccessException"}, heard
    assert heard[8:] == ["SocketException", "Win32Exception", "null", "null|0"]
    assert said(run(shop, env="NIGHTLY_MODE"))[-2:] == ["null", "full|1"]


@needs_mono
def test_a_path_that_the_rules_forbid_ends_the_run_before_catch_or_finally(here, shop, run):
    shop.variable("Path", "")
    body = r"""
        try { File.WriteAllText((string)Dts.Variables["Path"].Value, "changed"); }
        catch { Say("caught"); } finally { Say("finally"); }
    """
    code(shop, "Write", body, "Path")
    private = here.write("private/mine.txt", "kept apart")
    Path("data/link.txt").symlink_to(private)
    Path("data/cache").symlink_to(toolchain.cache_folder())
    for path in (private, r"C:\Data\..\private\mine.txt", r"C:\Data\link.txt", r"C:\Data\cache\x"):
        with pytest.raises(UsageError) as refused:
            run(shop, set={r"\Package.Variables[User::Path].Value": path})
        assert said(refused.value.done) == []
    assert private.read_text() == "kept apart"


@needs_mono
def test_the_cache_cannot_be_written_even_where_it_is_mapped(here, shop, run):
    code(shop, "Write", r'File.WriteAllText(@"C:\Cache\Host.exe", "");')
    with pytest.raises(UsageError):
        here.execute(shop, run_scripts=True, paths={r"C:\Cache": toolchain.built_assemblies()})
    assert (toolchain.built_assemblies() / "Host.exe").stat().st_size


@needs_mono
def test_the_timeout_ends_an_endless_script_and_leaves_no_process(shop, run):
    first = code(shop, "First", "")
    run(shop)  # the shared compiler is now among the children
    before = children()
    chain(shop, first, code(shop, "Spin", "while (true) try { } finally { }"))
    with pytest.raises(LimitError, match="more than"):
        run(shop, timeout=1.5)
    assert children() <= before


@needs_mono
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("var all = new List<byte[]>(); while (true) all.Add(new byte[1 << 24]);", "memory"),
        ("Main();", "stack"),
        (
            'Call(Real(typeof(File), "SsisExpr.Job"), "Call", "read_file", new object[] { "a" });',
            "malformed message",
        ),
        (
            'Call(Real(typeof(File), "SsisExpr.Job"), "Call", "get_variable", new object[] { "User::Hidden", false });',  # noqa: E501
            "malformed message",
        ),
    ],
    ids=["memory", "stack", "forged", "unlisted"],
)
def test_a_runaway_or_a_forged_request_is_refused(shop, run, monkeypatch, body, reason):
    monkeypatch.setattr(limits, "MAX_SCRIPT_MEMORY", 512 * limits.MIB)
    shop.variable("Hidden", "value")
    code(shop, "Run away", f"Try(() => {{ {body} }});", members=UNWRITTEN)
    with pytest.raises(UnsupportedError, match=reason):
        run(shop)


@needs_mono
def test_a_secret_is_masked_in_what_a_script_says_and_throws(shop, run):
    shop.variable("Password", "made-up-secret")
    body = """
        string own = "Server=a;Password=written-here;";
        Say(Dts.Variables[0].Value, own, own.Substring(18, 12));
        throw new Exception("" + Dts.Variables[0].Value);
    """
    code(shop, "Tell", body, "Password")
    done = run(shop)
    assert said(done) == ["***|Server=a;Password=***;|***"]
    assert "Exception: *** (" in done.errors[0][1].message


@pytest.mark.parametrize("bwrap", ["#!/bin/sh\necho no namespaces >&2; exit 1", None])
def test_nothing_runs_where_no_sandbox_can_be_made(here, shop, shared_compiler, monkeypatch, bwrap):
    if bwrap:
        here.write("bwrap", bwrap).chmod(0o755)
    monkeypatch.setenv("PATH", str(here.folder))
    code(shop, "Any", "")
    with pytest.raises(UsageError, match="bubblewrap"):
        here.execute(shop, run_scripts=True)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text() | st.binary(),
    st.lists,
    max_leaves=8,
)


@settings(max_examples=25)
@given(st.lists(VALUES, max_size=4), st.integers(0), st.binary(max_size=5))
def test_a_message_comes_back_whole_and_a_damaged_one_is_an_error_of_ours(message, at, noise):
    body = wire.encode(message)[wire.LENGTH.size :]
    assert wire.decode(body) == message
    at %= len(body)
    try:
        assert isinstance(wire.decode(body[:at] + noise + body[at + 1 :]), list)
    except Error as error:
        assert error.code == "script-message"  # noqa: PT017
