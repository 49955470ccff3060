//! The one table of what the input may say and wavec need not act on, with the reasons.
//!
//! An attribute, a variable's property or an operand bundle that is neither honoured nor listed here
//! is refused by name. LLVM defines unknown string attributes and metadata as safe to drop, so their
//! rows only record that the known ones were weighed.

/// Where in the input a name stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remark {
    /// A keyword on a function, a call, a parameter or a result.
    Attribute,
    StringAttribute,
    /// A keyword in the header of a function or a variable.
    Property,
    Metadata,
    /// An operand bundle. Every bundle of `llvm.assume` is a promise, whatever its name.
    Bundle,
}

macro_rules! ignored {
    ($($kind:ident $reason:literal: $($name:literal)+;)*) => {
        /// Each kind of remark, why it changes no result, and its names.
        pub const IGNORED: &[(Remark, &str, &[&[u8]])] =
            &[$((Remark::$kind, $reason, &[$($name),+])),*];

        #[inline]
        pub(crate) fn is_ignored(kind: Remark, name: &[u8]) -> bool {
            matches!((kind, name), $((Remark::$kind, $($name)|+))|*)
        }
    };
}

ignored! {
    Attribute "a promise about a value, which code that does not rely on it keeps":
        b"allocalign" b"allocptr" b"captures" b"dead_on_return" b"dead_on_unwind" b"dereferenceable"
        b"dereferenceable_or_null" b"immarg" b"initializes" b"nocapture" b"noext" b"nofpclass"
        b"nofreeobj" b"nonnull" b"noundef" b"returned" b"writable";
    Attribute "a promise about what a function does":
        b"allockind" b"allocsize" b"argmemonly" b"inaccessiblemem_or_argmemonly"
        b"inaccessiblememonly" b"memory" b"mustprogress" b"nocallback" b"nocreateundeforpoison"
        b"nodivergencesource" b"nofree" b"norecurse" b"noreturn" b"nosync" b"nounwind" b"readnone"
        b"readonly" b"speculatable" b"vscale_range" b"willreturn" b"writeonly";
    Attribute "holds of all code here: calls are never merged, split between lanes or taken for \
               library functions, and null is an address like any other":
        b"builtin" b"convergent" b"nobuiltin" b"noduplicate" b"noimplicitfloat" b"nomerge"
        b"nooutline" b"noredzone" b"null_pointer_is_valid";
    Attribute "only matters with indirect assembly operands, which are refused": b"elementtype";
    Attribute "each constrained intrinsic says for itself whether the rounding mode may differ":
        b"strictfp";
    Attribute "tunes speed, size or debugging":
        b"cold" b"flatten" b"hot" b"inlinehint" b"jumptable" b"minsize" b"noipa" b"nonlazybind"
        b"optdebug" b"optforfuzzing" b"optnone" b"optsize" b"uwtable";
    Attribute "each `alloca` is aligned as it asks, whatever the stack's alignment": b"alignstack";
    Attribute "names a register on other targets; on amdgcn it is an ordinary argument":
        b"nest" b"swiftasync" b"swiftself";
    Attribute "directs instrumentation that comes before a back end":
        b"coro_elide_safe" b"coro_only_destroy_when_complete" b"disable_sanitizer_instrumentation"
        b"noprofile" b"nosanitize_bounds" b"nosanitize_coverage" b"sanitize_address"
        b"sanitize_alloc_token" b"sanitize_hwaddress" b"sanitize_memory" b"sanitize_memtag"
        b"sanitize_numerical_stability" b"sanitize_realtime" b"sanitize_realtime_blocking"
        b"sanitize_thread" b"sanitize_type" b"skipprofile";
    Attribute "hardens code for other targets, and changes no result of a correct program":
        b"fn_ret_thunk_extern" b"hybrid_patchable" b"nocf_check" b"safestack" b"shadowcallstack"
        b"speculative_load_hardening" b"ssp" b"sspreq" b"sspstrong";

    StringAttribute "allows less exact arithmetic than wavec gives":
        b"approx-func-fp-math" b"less-precise-fpmad" b"no-infs-fp-math" b"no-signed-zeros-fp-math"
        b"no-trapping-math" b"unsafe-fp-math";
    StringAttribute "tunes speed, size or debugging":
        b"amdgpu-max-memory-clause" b"amdgpu-memory-bound"
        b"amdgpu-nsa-threshold" b"amdgpu-num-sgpr" b"amdgpu-num-vgpr" b"amdgpu-sched-strategy"
        b"amdgpu-wave-limiter" b"frame-pointer" b"no-builtins" b"no-inline-line-tables"
        b"no-jump-tables" b"profile-sample-accurate" b"stack-protector-buffer-size" b"stackrealign"
        b"use-sample-profile";
    StringAttribute "a promise about the launch": b"amdgpu-max-num-workgroups";
    StringAttribute "a kernel's inputs are inferred from its code, as front ends get these wrong":
        b"amdgpu-implicitarg-num-bytes" b"amdgpu-no-dispatch-id" b"amdgpu-no-dispatch-ptr"
        b"amdgpu-no-flat-scratch-init" b"amdgpu-no-implicitarg-ptr" b"amdgpu-no-lds-kernel-id"
        b"amdgpu-no-workgroup-id-x" b"amdgpu-no-workgroup-id-y" b"amdgpu-no-workgroup-id-z"
        b"amdgpu-no-workitem-id-x" b"amdgpu-no-workitem-id-y" b"amdgpu-no-workitem-id-z";
    StringAttribute "only for processors and runtimes that are refused":
        b"amdgpu-cluster-dims" b"amdgpu-git-ptr-high" b"loader-replaceable";

    Property "every symbol is reached directly, and has an address of its own":
        b"code_model" b"dllexport" b"dllimport" b"dso_local" b"dso_preemptable"
        b"local_unnamed_addr" b"unnamed_addr";
    Property "its members are weak symbols, of which a linker takes the first too": b"comdat";
    Property "directs instrumentation that comes before a back end":
        b"no_sanitize_address" b"no_sanitize_hwaddress" b"sanitize_address_dyninit"
        b"sanitize_memtag";

    Metadata "a promise about a value or an access":
        b"align" b"amdgpu.last.use" b"amdgpu.noclobber" b"amdgpu.uniform" b"callback"
        b"callee_type" b"callees" b"captures" b"dereferenceable" b"dereferenceable_or_null"
        b"invariant.group" b"llvm.access.group" b"llvm.mem.parallel_loop_access"
        b"nofree" b"nonnull" b"tbaa.struct" b"type" b"vcall_visibility";
    Metadata "tunes speed or size":
        b"callsite" b"irr_loop" b"make.implicit" b"memprof" b"prof" b"section_prefix"
        b"unpredictable";
    Metadata "lets a linker drop a section, or keeps one that it would drop; all are kept":
        b"exclude" b"implicit.ref";
    Metadata "for debuggers, sanitisers and other tools":
        b"DIAssignID" b"alloc_token" b"annotation" b"coro.outside.frame" b"func_sanitize"
        b"kcfi_type" b"llvm.preserve.access.index" b"nosanitize" b"pcsections" b"srcloc";

    Bundle "a promise about a value": b"align";
    Bundle "lanes always meet again as early as they can": b"convergencectrl";
}
