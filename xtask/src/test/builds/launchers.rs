//! Tests `halfword cc` under ccache, sccache and distcc, configured as in `docs/cc.md`.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::clang_wrapper::{CLANG, SOURCE_DIRECTORY, create_command};
use super::{Test, TestContext, copy_contents, expect_built_by_halfword, expect_text};
use crate::command::Command;
use crate::toolchain::add_backend_to_path;

const LOOPBACK: &str = "127.0.0.1";
const START_TIMEOUT: Duration = Duration::from_secs(30);

pub fn create_tests() -> Vec<Test> {
    vec![
        Test::new("builds/cc/ccache".into(), check_ccache),
        Test::new("builds/cc/sccache".into(), check_sccache),
        Test::new("builds/cc/distcc".into(), check_distcc),
    ]
}

/// A server on the loopback interface, which is killed when dropped.
struct Server(Child);

impl Server {
    /// Runs `command`, and waits until it listens on `port`.
    fn start(command: &Command, port: u16) -> Result<Server> {
        let server =
            Server(command.to_process().stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        let deadline = Instant::now() + START_TIMEOUT;
        while TcpStream::connect((LOOPBACK, port)).is_err() {
            ensure!(Instant::now() < deadline, "nothing listens on port {port}\n$ {command}");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(server)
    }
}

impl Drop for Server {
    /// On `SIGTERM`, distccd also terminates its children.
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).output();
        let _ = self.0.wait();
    }
}

fn find_free_port() -> Result<u16> {
    Ok(TcpListener::bind((LOOPBACK, 0))?.local_addr()?.port())
}

/// An object that plain clang has already cached must not be returned for Halfword.
fn check_ccache(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    let cache = path::absolute(context.directory.join("cache"))?;
    let ccache = |arguments: &str| {
        let ccache =
            create_command(context, &format!("ccache {arguments}"))?.with_env("CCACHE_DIR", &cache);
        ccache.with_env("CCACHE_COMPILERCHECK", "halfword --version; clang-22 --version").run()
    };
    ccache(&format!("{CLANG} -c main.c"))?;
    for _ in 0..2 {
        fs::remove_file(context.directory.join("main.o"))?;
        ccache(&format!("./halfword-{CLANG} -c main.c"))?;
        expect_built_by_halfword(&context.directory.join("main.o"))?;
    }
    expect_text(&ccache("--print-stats")?.stdout, "\ndirect_cache_hit\t1\n")
}

/// A second compilation is a hit, unless Halfword's version has changed.
fn check_sccache(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    let (cache, port) = (path::absolute(context.directory.join("cache"))?, find_free_port()?);
    let sccache = |arguments: &str| {
        let sccache = create_command(context, &format!("sccache {arguments}"))?
            .with_env("SCCACHE_DIR", &cache);
        anyhow::Ok(sccache.with_env("SCCACHE_SERVER_PORT", port.to_string()))
    };
    let server =
        sccache("")?.with_env("SCCACHE_START_SERVER", "1").with_env("SCCACHE_NO_DAEMON", "1");
    let _server = Server::start(&server, port)?;
    for version in ["halfword 1", "halfword 1", "halfword 2"] {
        let compile = sccache(&format!("./halfword-{CLANG} -c main.c -o main.o"))?;
        compile.with_env("SCCACHE_C_CUSTOM_CACHE_BUSTER", version).run()?;
        expect_built_by_halfword(&context.directory.join("main.o"))?;
        fs::remove_file(context.directory.join("main.o"))?;
    }
    let statistics = sccache("--show-stats --stats-format=json")?.run()?.stdout;
    let statistics: serde_json::Value = serde_json::from_slice(&statistics)?;
    let counts =
        ["cache_hits", "cache_misses"].map(|key| &statistics["stats"][key]["counts"]["C/C++"]);
    ensure!(counts == [1, 2], "expected one hit and two misses in {statistics}");
    Ok(())
}

/// Local fallback is disabled, so the server must perform the compilation.
fn check_distcc(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    // distccd drops root privileges, so its programs must be in a world-executable directory.
    let programs = tempfile::tempdir()?;
    fs::set_permissions(programs.path(), fs::Permissions::from_mode(0o755))?;
    let [backend, script, allowed] =
        ["halfword", "halfword-clang-22", "allowed"].map(|name| programs.path().join(name));
    Command::new("cp").arg(context.backend).arg(&backend).run()?;
    Command::new("cp").arg(context.directory.join("halfword-clang-22")).arg(&script).run()?;
    fs::write(&allowed, format!("{}\n", script.display()))?;

    let port = find_free_port()?;
    let server =
        Command::new("distccd").args(["--daemon", "--no-detach", "--log-stderr", "--jobs=1"]);
    let server =
        server.args(["--listen", LOOPBACK, "--allow", LOOPBACK, "--port", &port.to_string()]);
    let _server = Server::start(
        &add_backend_to_path(&backend, server.with_env("DISTCC_CMDLIST", allowed))?,
        port,
    )?;

    let client = format!("distcc halfword-{CLANG} -O2 -MD -c main.c -o main.o");
    let client = Command::new("env").args(client.split(' ')).with_current_dir(&context.directory);
    let client = client.with_env("DISTCC_HOSTS", format!("{LOOPBACK}:{port}"));
    let client = client.with_env("DISTCC_FALLBACK", "0").with_env("DISTCC_DIR", programs.path());
    add_backend_to_path(&backend, client)?.run()?;
    expect_built_by_halfword(&context.directory.join("main.o"))?;
    expect_text(&fs::read(context.directory.join("main.d"))?, "shared.h")
}
