//! The launch file: which kernels to run, on what, and what they should leave in memory.
//!
//! A `Launch` that passed `validate` has sizes that the rest of the crate can allocate and multiply.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::expect::Expectation;
use crate::memory::{MAX_TABLE_BYTES, MAX_TABLES};
use crate::resource::Placement;
use crate::shader::Shader;

/// The newest version of the format.
pub const VERSION: u32 = 1;
pub const MAX_GROUP_SIZE: u32 = 1024;
pub const MAX_BUFFER_BYTES: u64 = 1 << 31;
pub const MAX_LDS_BYTES: u32 = 160 << 10;
pub const MAX_ARGUMENTS: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum LaunchFileError {
    #[error("{0}")]
    Syntax(#[from] serde_json::Error),
    #[error("launch file version {0} is not supported; the newest is {VERSION}")]
    Version(u32),
    #[error("launch {index}: {problem}")]
    Invalid { index: usize, problem: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchFile {
    pub launches: Vec<Launch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub kernel: String,
    /// A pixel shader has neither.
    #[serde(default, skip_serializing_if = "is_absent")]
    pub groups: [u32; 3],
    #[serde(default, skip_serializing_if = "is_absent")]
    pub group_size: [u32; 3],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dims: Option<u32>,
    #[serde(default)]
    pub dynamic_lds: u32,
    #[serde(default)]
    pub args: Vec<Argument>,
    /// Buffers that only descriptors lead to. They are numbered after the arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<Argument>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub descriptors: Vec<Placement>,
    /// Present if `kernel` names a shader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shader: Option<Shader>,
}

fn is_absent(sizes: &[u32; 3]) -> bool {
    *sizes == [0; 3]
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "ArgumentFields", into = "ArgumentFields")]
pub enum Argument {
    /// Global memory of `size` bytes that starts as `init`, padded with zeros.
    Buffer { size: u64, init: Vec<u8>, expect: Option<Expectation> },
    /// The argument's own little-endian bytes.
    Value(Vec<u8>),
    /// That many bytes of LDS; the argument is their offset.
    Local(u32),
    /// Constant memory of `size` bytes behind a 32-bit pointer.
    Table { size: u64, init: Vec<u8> },
    /// A shader's argument in VGPRs. The lanes take `dwords` each from `data` in turn.
    Each { dwords: u32, data: Vec<u8> },
    /// The SGPR that tells a pixel wave where the attributes of each quad are.
    Primitives,
}

/// Bytes that the file holds as base64.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Base64(pub Vec<u8>);

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = STANDARD.decode(String::deserialize(deserializer)?);
        bytes.map(Base64).map_err(|error| serde::de::Error::custom(format!("bad base64: {error}")))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct ArgumentFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    buffer: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    init: Option<Base64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expect: Option<Expectation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Base64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    each: Option<Base64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dwords: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    primitives: bool,
}

const ONE_KIND: &str =
    "an argument needs exactly one of `buffer`, `value`, `local`, `table`, `each` and `primitives`";

impl TryFrom<ArgumentFields> for Argument {
    type Error = &'static str;

    fn try_from(fields: ArgumentFields) -> Result<Self, Self::Error> {
        let ArgumentFields { buffer, init, expect, value, local, table, each, dwords, primitives } =
            fields;
        if buffer.is_none() && (init.is_some() && table.is_none() || expect.is_some()) {
            return Err("only a `buffer` argument takes `init` or `expect`, and a `table` `init`");
        }
        let init = init.unwrap_or_default().0;
        let each = each.map(|data| Self::Each { dwords: dwords.unwrap_or(1), data: data.0 });
        let memory = match (buffer, table) {
            (Some(size), None) => Some(Self::Buffer { size, init, expect }),
            (None, Some(size)) => Some(Self::Table { size, init }),
            (None, None) => None,
            _ => return Err(ONE_KIND),
        };
        let value = value.map(|bytes| Self::Value(bytes.0));
        let kinds =
            [memory, value, local.map(Self::Local), each, primitives.then_some(Self::Primitives)];
        let mut given = kinds.into_iter().flatten();
        given.next().filter(|_| given.next().is_none()).ok_or(ONE_KIND)
    }
}

impl From<Argument> for ArgumentFields {
    fn from(argument: Argument) -> Self {
        match argument {
            Argument::Buffer { size, init, expect } => {
                let init = (!init.is_empty()).then_some(Base64(init));
                Self { buffer: Some(size), init, expect, ..Self::default() }
            }
            Argument::Value(bytes) => Self { value: Some(Base64(bytes)), ..Self::default() },
            Argument::Local(size) => Self { local: Some(size), ..Self::default() },
            Argument::Table { size, init } => {
                let init = (!init.is_empty()).then_some(Base64(init));
                Self { table: Some(size), init, ..Self::default() }
            }
            Argument::Each { dwords, data } => {
                Self { each: Some(Base64(data)), dwords: Some(dwords), ..Self::default() }
            }
            Argument::Primitives => Self { primitives: true, ..Self::default() },
        }
    }
}

impl Argument {
    /// A buffer that holds exactly `bytes`.
    pub fn buffer(bytes: Vec<u8>) -> Self {
        Self::Buffer { size: bytes.len() as u64, init: bytes, expect: None }
    }

    pub fn expectation(&self) -> Option<&Expectation> {
        match self {
            Self::Buffer { expect, .. } => expect.as_ref(),
            _ => None,
        }
    }

    /// The bytes that the launch gives it, before any descriptor is written into them.
    pub fn contents(&self) -> Vec<u8> {
        match self {
            Self::Buffer { size, init, .. } | Self::Table { size, init } => {
                let mut data = init.clone();
                data.resize(*size as usize, 0);
                data
            }
            Self::Value(data) | Self::Each { data, .. } => data.clone(),
            Self::Local(_) | Self::Primitives => Vec::new(),
        }
    }

    fn validate(&self, index: usize, is_for_shader: bool) -> Result<(), String> {
        match self {
            Self::Each { .. } | Self::Primitives if !is_for_shader => {
                Err("only a shader takes `each` and `primitives`".into())
            }
            Self::Local(_) if is_for_shader => Err("only a kernel takes `local`".into()),
            Self::Each { dwords, data }
                if data.is_empty()
                    || !(data.len() as u64).is_multiple_of(4 * u64::from(*dwords)) =>
            {
                Err(format!("`each` needs one or more values of {dwords} dwords"))
            }
            Self::Table { size, .. } if *size > MAX_TABLE_BYTES || index >= MAX_TABLES => {
                Err(format!(
                    "a table holds at most {MAX_TABLE_BYTES} bytes, and is among the first {MAX_TABLES} arguments"
                ))
            }
            Self::Buffer { size, .. } if *size > MAX_BUFFER_BYTES => {
                Err(format!("a buffer holds at most {MAX_BUFFER_BYTES} bytes"))
            }
            Self::Buffer { size, init, .. } | Self::Table { size, init }
                if init.len() as u64 > *size =>
            {
                Err(format!("`init` has {} bytes, but the buffer has {size}", init.len()))
            }
            Self::Buffer { size, expect: Some(expect), .. } => expect.validate(*size),
            Self::Local(size) if *size > MAX_LDS_BYTES => {
                Err(format!("no processor has {size} bytes of LDS"))
            }
            _ => Ok(()),
        }
    }
}

impl LaunchFile {
    pub fn parse(text: &str) -> Result<Self, LaunchFileError> {
        // The version is read alone first: a newer file need not fit today's fields.
        #[derive(Deserialize)]
        struct Header {
            version: Option<u32>,
        }
        let version = serde_json::from_str::<Header>(text)?.version.unwrap_or(1);
        if !(1..=VERSION).contains(&version) {
            return Err(LaunchFileError::Version(version));
        }
        let file: Self = serde_json::from_str(text)?;
        for (index, launch) in file.launches.iter().enumerate() {
            launch.validate().map_err(|problem| LaunchFileError::Invalid { index, problem })?;
        }
        Ok(file)
    }

    pub fn to_json(&self) -> Result<String, LaunchFileError> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

impl Launch {
    /// A one-dimensional launch.
    pub fn new(kernel: &str, groups: u32, group_size: u32, args: Vec<Argument>) -> Self {
        let (groups, group_size) = ([groups, 1, 1], [group_size, 1, 1]);
        Self {
            name: String::new(),
            kernel: kernel.to_owned(),
            groups,
            group_size,
            dims: None,
            dynamic_lds: 0,
            args,
            memory: Vec::new(),
            descriptors: Vec::new(),
            shader: None,
        }
    }

    /// A launch of a pixel shader, or of one wave of another stage.
    pub fn of_shader(name: &str, shader: Shader, args: Vec<Argument>) -> Self {
        let mut launch = Self::new(name, 1, shader.wave_size, args);
        if shader.pixels.is_some() {
            (launch.groups, launch.group_size) = Default::default();
        }
        Self { shader: Some(shader), ..launch }
    }

    /// The arguments, and then the further buffers.
    pub fn buffers(&self) -> impl Iterator<Item = &Argument> {
        self.args.iter().chain(&self.memory)
    }

    fn validate_grid(&self) -> Result<(), String> {
        let items = self.group_size.iter().map(|&n| u128::from(n)).product::<u128>();
        if items == 0 || items > u128::from(MAX_GROUP_SIZE) {
            return Err(format!("a work-group has 1 to {MAX_GROUP_SIZE} work-items, not {items}"));
        }
        if (0..3).any(|d| self.groups[d].checked_mul(self.group_size[d]).is_none_or(|n| n == 0)) {
            return Err("each dimension needs between 1 and 2^32 - 1 work-items".into());
        }
        Ok(())
    }

    pub fn validate(&self) -> Result<(), String> {
        if self.shader.as_ref().is_none_or(|shader| shader.pixels.is_none()) {
            self.validate_grid()?;
        } else if !is_absent(&self.groups) || !is_absent(&self.group_size) {
            return Err("a pixel shader has no `groups` and no `group_size`".into());
        }
        self.shader.as_ref().map_or(Ok(()), |shader| shader.validate(self))?;
        if self.dims.is_some_and(|dims| !(1..=3).contains(&dims)) {
            return Err("`dims` must be 1, 2 or 3".into());
        }
        if self.dynamic_lds > MAX_LDS_BYTES {
            return Err(format!("no processor has {} bytes of LDS", self.dynamic_lds));
        }
        if self.buffers().count() > MAX_ARGUMENTS {
            return Err(format!("a launch has at most {MAX_ARGUMENTS} arguments"));
        }
        let mut args = self.buffers().enumerate();
        args.try_for_each(|(index, arg)| {
            arg.validate(index, self.shader.is_some())
                .map_err(|problem| format!("argument {index}: {problem}"))
        })
    }

    pub fn dimensions(&self) -> u32 {
        let last_used = (0..3).rev().find(|&d| self.groups[d] > 1 || self.group_size[d] > 1);
        self.dims.unwrap_or(last_used.map_or(1, |d| d as u32 + 1))
    }

    pub fn items_per_group(&self) -> u32 {
        self.group_size.iter().product()
    }

    /// The x, y and z of the work-item with this index in its group.
    pub fn item_id(&self, index: u32) -> [u32; 3] {
        let [x, y, _] = self.group_size;
        [index % x, index / x % y, index / (x * y)]
    }

    /// Every work-group's id, x fastest.
    pub fn group_ids(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        let [nx, ny, nz] = self.groups;
        (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_args(args: &str) -> Result<LaunchFile, LaunchFileError> {
        let launch = format!(
            r#"{{"kernel": "k", "groups": [1,2,1], "group_size": [4,1,1], "args": [{args}]}}"#
        );
        LaunchFile::parse(&format!(r#"{{"note": 1, "launches": [{launch}]}}"#))
    }

    #[test]
    fn round_trips_and_ignores_unknown_fields() {
        let file =
            with_args(r#"{"buffer": 8, "init": "AQI=", "x": 0}, {"value": "Bw=="}, {"local": 4}"#)
                .unwrap();
        assert_eq!(file.launches[0].args[1], Argument::Value(vec![7]));
        assert_eq!(file.launches[0].dimensions(), 2);
        assert_eq!(LaunchFile::parse(&file.to_json().unwrap()).unwrap(), file);
    }

    #[test]
    fn refuses_a_newer_version_before_reading_its_fields() {
        assert!(matches!(
            LaunchFile::parse(r#"{"version": 2, "launches": 3}"#),
            Err(LaunchFileError::Version(2))
        ));
    }

    #[test]
    fn refuses_contradictory_arguments() {
        for (args, says) in [
            (r#"{"buffer": 1, "init": "AQI="}"#, "`init` has 2 bytes"),
            (r#"{"buffer": 1, "local": 1}"#, "exactly one"),
            (r#"{"value": "!"}"#, "base64"),
            (r#"{"buffer": 1, "expect": {"type": "u16", "data": "AQI="}}"#, "buffer has 1"),
        ] {
            let error = with_args(args).unwrap_err().to_string();
            assert!(error.contains(says), "{error}");
        }
    }
}
