//! The compiler under test: the built-in one, or a command that takes llc's flags.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use clap::Args;

use crate::Target;

#[derive(Args)]
pub struct Compiler {
    /// A command that takes llc's flags, in place of the built-in compiler
    #[arg(long, value_name = "COMMAND")]
    pub llc: Option<String>,
    /// The time that the compiler has for one program
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    timeout: u64,
    /// Run the built-in compiler as -O0 does
    #[arg(long, conflicts_with = "llc")]
    no_optimize: bool,
    /// Give the built-in compiler only this many VGPRs, to force spills
    #[arg(long, value_name = "N", conflicts_with = "llc")]
    max_vgprs: Option<u32>,
    /// Likewise for SGPRs
    #[arg(long, value_name = "N", conflicts_with = "llc")]
    max_sgprs: Option<u32>,
    /// Do not report these named rules; llvm-22 stands for all that llc 22's code breaks
    #[arg(long, value_name = "RULE,...")]
    pub allow: Option<wavec_sim::Rules>,
    #[command(flatten)]
    pub target: Target,
}

impl Compiler {
    pub fn compile(&self, text: &str) -> Result<Vec<u8>, String> {
        self.llc.as_ref().map_or_else(|| self.built_in(text), |llc| self.external(llc, text))
    }

    /// Compiles on a thread of its own, so that a panic or an endless loop is one more failure.
    fn built_in(&self, text: &str) -> Result<Vec<u8>, String> {
        let mut options = wavec::Options::new(&self.target.mcpu);
        options.features.clone_from(&self.target.mattr);
        (options.file_type, options.verify, options.threads) = (wavec::FileType::Object, true, 1);
        (options.optimize, options.max_vgprs, options.max_sgprs) =
            (!self.no_optimize, self.max_vgprs, self.max_sgprs);
        let ((sender, receiver), text) = (std::sync::mpsc::channel(), text.to_owned());
        let worker = std::thread::spawn(move || {
            sender.send(wavec::compile_text(text.as_bytes(), &options)).is_ok()
        });
        match receiver.recv_timeout(Duration::from_secs(self.timeout)) {
            Ok(result) => {
                result.map(|output| output.bytes).map_err(|error| error.message().to_owned())
            }
            Err(RecvTimeoutError::Timeout) => Err(format!("no result in {} s", self.timeout)),
            Err(RecvTimeoutError::Disconnected) => {
                let message =
                    worker.join().err().and_then(|payload| payload.downcast::<String>().ok());
                Err(format!("panic: {}", message.unwrap_or_default()))
            }
        }
    }

    /// `llc` reads standard input and writes standard output.
    pub fn external(&self, llc: &str, text: &str) -> Result<Vec<u8>, String> {
        let is_for_mesa =
            text.lines().any(|line| line.starts_with("target triple") && line.contains("-mesa3d"));
        let mut words = llc.split_whitespace();
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).args([
            if is_for_mesa { "-mtriple=amdgcn-mesa-mesa3d" } else { "-mtriple=amdgcn-amd-amdhsa" },
            &format!("-mcpu={}", self.target.mcpu),
            "-filetype=obj",
            "-",
            "-o",
            "-",
        ]);
        command
            .args((!self.target.mattr.is_empty()).then(|| format!("-mattr={}", self.target.mattr)));
        let cannot_run = |error| format!("`{llc}` cannot be run: {error}");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let (input, output, errors) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        std::thread::scope(|scope| {
            let (sender, receiver) = std::sync::mpsc::channel();
            scope.spawn(|| input.map(|mut input| input.write_all(text.as_bytes())));
            scope.spawn(move || sender.send(drain(output)));
            let errors = scope.spawn(|| drain(errors));
            let object = receiver.recv_timeout(Duration::from_secs(self.timeout));
            if object.is_err() {
                child.kill().map_err(cannot_run)?;
            }
            let (status, errors) =
                (child.wait().map_err(cannot_run)?, errors.join().unwrap_or_default());
            match (object, String::from_utf8_lossy(&errors).lines().next()) {
                (Err(_), _) => Err(format!("no result in {} s", self.timeout)),
                (Ok(object), _) if status.success() => Ok(object),
                (_, Some(first_line)) => Err(first_line.to_owned()),
                (_, None) => Err(status.to_string()),
            }
        })
    }
}

/// What a pipe gives before it ends or fails.
fn drain(pipe: Option<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
    bytes
}
