//! Writing `-o` files without harming any.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::sandbox::{BAD, BINARY, Printed, Sandbox, assert_has};

#[test]
fn a_failed_run_leaves_the_output_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("out.sil", "precious");
    sandbox.fail("bad.sil -o out.sil");
    sandbox.fail("bad.sil -o bad.sil");
    assert_eq!([sandbox.read("out.sil"), sandbox.read("bad.sil")], ["precious", BAD]);
}

#[test]
fn the_input_can_be_the_output() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run("two.sil -dce").out;
    sandbox.run("two.sil -dce -o two.sil");
    assert_eq!(sandbox.read("two.sil"), expected);
}

/// A limit on file size fails a write part of the way through, as a full disk does.
#[test]
fn a_write_that_fails_midway_harms_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("out/app.sil", "precious");
    let script = "trap '' XFSZ; ulimit -f 2; exec \"$0\" app.sil -o out/app.sil";
    let output = sandbox.command("sh").args(["-c", script, BINARY]).output().unwrap();
    assert_has(&Printed::of(output, 1).err, &["cannot write out/app.sil"]);
    assert_eq!(sandbox.read("out/app.sil"), "precious");
    assert_eq!(sandbox.list("out"), ["app.sil"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_an_error() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.fail("two.sil -o /dev/full").err, &["cannot write /dev/full", "No space"]);
    let output = sandbox.optimizer("two.sil").stdout(File::create("/dev/full").unwrap()).output().unwrap();
    assert_has(&Printed::of(output, 1).err, &["cannot write to standard output"]);
}

#[test]
fn a_missing_folder_is_an_error() {
    assert_has(&Sandbox::new().fail("two.sil -o none/out.sil").err, &["cannot write none/out.sil"]);
}

#[test]
fn links_and_permissions_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("real/kept.sil", "old");
    fs::set_permissions(sandbox.path("real/kept.sil"), Permissions::from_mode(0o640)).unwrap();
    for name in ["kept.sil", "new.sil"] {
        symlink(format!("real/{name}"), sandbox.path(name)).unwrap();
        sandbox.run(&format!("two.sil -o {name}"));
        assert!(sandbox.path(name).is_symlink());
        assert_eq!(sandbox.read(&format!("real/{name}")), sandbox.run("two.sil").out);
    }
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("real/kept.sil"), 0o640);
    assert_eq!(mode("real/new.sil"), mode("two.sil"));
}

#[test]
fn a_name_for_standard_output_writes_to_the_open_file() {
    let sandbox = Sandbox::new();
    let mut file = File::create_new(sandbox.path("log")).unwrap();
    let output = sandbox.optimizer("two.sil -o /dev/stdout").stdout(file.try_clone().unwrap()).output();
    Printed::of(output.unwrap(), 0);
    std::io::Seek::rewind(&mut file).unwrap();
    assert_eq!(std::io::read_to_string(file).unwrap(), sandbox.run("two.sil").out);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = Sandbox::new();
    for arguments in ["app.sil", "sil", "app.sil -escape-dump", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Printed::of(sandbox.optimizer(arguments).stdout(writer).output().unwrap(), 0).err, "");
    }
}
