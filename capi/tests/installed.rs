//! `libtenure` as CMake installs it, under programs in C and C++.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::Mutex;

use tempfile::TempDir;

/// A folder with an installation in `prefix`. Its commands know the repository as `$ROOT`.
struct Installed(TempDir);

impl Installed {
    fn new(cmake_options: &str) -> Self {
        // Cargo writes the archives anew while another installation would read them.
        static BUILDING: Mutex<()> = Mutex::new(());
        let _alone = BUILDING.lock();
        let installed = Self(TempDir::new().unwrap());
        installed.succeed(&format!(
            r#"cmake -S "$ROOT/capi" -B build -DTENURE_PROFILE=dev -DTENURE_TARGET_DIR="$TARGET" {cmake_options}
               cmake --build build && cmake --install build --prefix moved
               rm -r build && mv moved prefix"#
        ));
        installed
    }

    fn shell(&self, script: &str) -> Output {
        let parent = |path| Path::new(path).parent().unwrap();
        let prefix = self.0.path().join("prefix");
        Command::new("sh")
            .args(["-ec", script])
            .current_dir(&self.0)
            .env("ROOT", parent(env!("CARGO_MANIFEST_DIR")))
            .env("TARGET", parent(env!("CARGO_TARGET_TMPDIR")))
            .env("CMAKE_PREFIX_PATH", &prefix)
            .env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"))
            .env("LD_LIBRARY_PATH", prefix.join("lib"))
            .envs(["CFLAGS", "CXXFLAGS"].map(|it| (it, "-Wall -Wextra -Werror")))
            .output()
            .unwrap()
    }

    /// All that it prints, if it ends with this status.
    fn expect(&self, status: i32, script: &str) -> String {
        let output = self.shell(script);
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}\n{printed}");
        printed
    }

    fn succeed(&self, script: &str) -> String {
        self.expect(0, script)
    }

    /// Makes `./shared` by pkg-config, and `./static` by CMake.
    fn build_consumers(&self) {
        self.succeed(
            r#"cc $CFLAGS -std=c99 -pedantic "$ROOT/capi/tests/consumer/main.c" $(pkg-config --cflags --libs tenure) -o shared
               cmake -S "$ROOT/capi/tests/consumer" -B consumer && cmake --build consumer && mv consumer/static ."#,
        );
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

#[test]
#[ignore = "needs LLVM, CMake, pkg-config and valgrind"]
fn c_lowers_text_and_bitcode_with_either_library() {
    let installed = Installed::new("");
    installed.build_consumers();
    installed.succeed(r#"cp "$ROOT/examples/list.ll" . && llvm-as-22 list.ll"#);
    fs::write(installed.0.path().join("bad.ll"), "\n  mistake").unwrap();
    for program in ["./shared", "./static"] {
        for file in ["list.ll", "list.bc"] {
            assert_has(
                &installed.succeed(&format!("{program} {file}")),
                "gc.relocate",
            );
        }
        let shadow =
            "'strategy.statepoint-example = { address-spaces = [1], roots = \"shadow-stack\" }'";
        assert_has(
            &installed.succeed(&format!("{program} list.ll {shadow}")),
            "llvm_gc_root_chain",
        );
        assert_has(
            &installed.expect(1, &format!("{program} bad.ll")),
            "bad.ll:2:3: error",
        );
        assert_has(
            &installed.expect(2, &format!("{program} list.ll '[typo]'")),
            "<config>:1:2: error config",
        );
    }
    assert!(!installed.succeed("ldd static").contains("libtenure"));
    installed.expect(1, "valgrind -q --error-exitcode=9 --leak-check=full --errors-for-leak-kinds=definite ./shared bad.ll");
}

#[test]
#[ignore = "needs CMake and pkg-config"]
fn a_plugin_s_author_builds_the_same_libraries() {
    let installed = Installed::new(r#"-DTENURE_MANIFEST="$ROOT/examples/plugin/Cargo.toml""#);
    installed.build_consumers();
    for program in ["./shared", "./static"] {
        let lowered = installed.succeed(&format!(r#"{program} "$ROOT/examples/plugin/field.ll""#));
        assert_has(&lowered, r#""tenure-strategy"="tracked""#);
    }
}

#[test]
#[ignore = "needs LLVM's headers and CMake"]
fn orc_compiles_runs_and_drops_ten_thousand_functions() {
    let printed = Installed::new("").succeed(
        r#"cmake -S "$ROOT/examples/orc" -B orc -DLLVM_DIR="$(llvm-config-22 --cmakedir)"
           cmake --build orc && orc/orc"#,
    );
    assert_has(&printed, "KiB after 10000\n");
    assert_has(&printed, "20000 collections");
}
