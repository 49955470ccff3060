//! Compares the code of one or two compilers with the interpreter, on the shaders of real IR.

use std::path::{Path, PathBuf};

use clap::Args;
use wavec_fuzz::{Coverage, Judge, Verdict, invent_for_shader};
use wavec_sim::{Launch, Rules};

use crate::compiler::Compiler;
use crate::files::{about, parse, read_launches, read_text};
use crate::{complain, print};

#[derive(Args)]
pub struct Compare {
    /// Files of LLVM IR
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// A launch file, in place of an invented launch for each shader
    #[arg(long, value_name = "FILE")]
    launches: Option<PathBuf>,
    /// Also compare the code of this command, which may break the rules that LLVM 22 does
    #[arg(long, value_name = "COMMAND")]
    peer: Option<String>,
    #[command(flatten)]
    compiler: Compiler,
}

#[derive(Default)]
struct Tally {
    agreed: usize,
    failed: usize,
    /// Shaders that the interpreter finishes on no launch that was tried.
    skipped: usize,
}

impl Compare {
    /// Whether some launch was compared, and all agreed.
    pub fn run(&self) -> Result<bool, String> {
        let mut tally = Tally::default();
        for path in &self.inputs {
            let text = read_text(path)?;
            for launch in self.launches(path, &text, &mut tally)? {
                let agrees = self.compare(path, &text, &launch)?;
                *(if agrees { &mut tally.agreed } else { &mut tally.failed }) += 1;
            }
        }
        let Tally { agreed, failed, skipped } = tally;
        print(format!(
            "{}: {agreed} of {} launches agree; {skipped} shaders have none",
            self.compiler.target.mcpu,
            agreed + failed
        ));
        Ok(failed == 0 && agreed > 0)
    }

    fn launches(&self, path: &Path, text: &str, tally: &mut Tally) -> Result<Vec<Launch>, String> {
        if let Some(file) = &self.launches {
            return read_launches(file);
        }
        let (module, subtarget) =
            (parse(path, text.as_bytes())?, self.compiler.target.subtarget()?);
        let mut launches = Vec::new();
        for shader in module.functions.iter().filter(|it| it.is_shader() && !it.is_declaration()) {
            match invent_for_shader(&module, shader, subtarget) {
                Ok(launch) => launches.push(launch),
                Err(fault) => {
                    complain(format!(
                        "{}: warning: no launch for `{}`: {}",
                        path.display(),
                        shader.name,
                        fault.message
                    ));
                    tally.skipped += 1;
                }
            }
        }
        Ok(launches)
    }

    fn compare(&self, path: &Path, text: &str, launch: &Launch) -> Result<bool, String> {
        let (compiler, subtarget) = (&self.compiler, self.compiler.target.subtarget()?);
        let own = |text: &str| compiler.compile(text);
        let peer = |text: &str| compiler.external(self.peer.as_deref().unwrap_or_default(), text);
        let judge =
            Judge { allowed: compiler.allow.unwrap_or_default(), ..Judge::new(subtarget, &own) };
        let mut judges = vec![(compiler.llc.as_deref().unwrap_or("wavec"), judge)];
        judges.extend(
            self.peer.as_deref().map(|name| {
                (name, Judge { compiler: &peer, allowed: Rules::of_llvm_22(), ..judge })
            }),
        );
        let mut agrees = true;
        for (name, judge) in judges {
            let problem = match judge.judge(text, launch) {
                Verdict::Agree => continue,
                Verdict::Invalid(reason) => format!("the interpreter does not finish: {reason}"),
                Verdict::Disagree(failure) => format!("{name}: {failure}"),
            };
            complain(about(path, format!("`{}`: {problem}", launch.kernel)));
            agrees = false;
        }
        if agrees {
            let Coverage { defined, undefined } = judge.coverage(text, launch)?;
            print(format!(
                "{}: `{}`: {defined} dwords agree, and the IR leaves {undefined} open",
                path.display(),
                launch.kernel
            ));
        }
        Ok(agrees)
    }
}
