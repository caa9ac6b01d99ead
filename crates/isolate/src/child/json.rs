//! Writes a script's values as JSON. Plain data is written here; the prelude's `simplify` rewrites all the rest.

use std::io::Write;

use rquickjs::Type;
use rquickjs::atom::PredefinedAtom;
use wadi_error::{Error, Result};

use super::{Function, JsResult, JsString, Object, Value, well_formed};
use crate::limits::{MIB, NESTING, VALUE};

#[derive(Clone)]
pub struct Encoder {
    /// Where the prelude puts `simplify`.
    hooks: Object,
    object_prototype: Option<Object>,
}

enum Stop {
    Thrown(rquickjs::Error),
    TooLarge,
    TooDeep,
}

impl From<rquickjs::Error> for Stop {
    fn from(error: rquickjs::Error) -> Self {
        Self::Thrown(error)
    }
}

impl Encoder {
    pub fn new(hooks: Object) -> Self {
        Self { object_prototype: hooks.get_prototype(), hooks }
    }

    /// The outer error is the script's own, from a getter or `toJSON`. The inner one is a limit.
    pub fn encode(&self, value: Value, what: &str) -> JsResult<Result<Vec<u8>>> {
        let mut writer = Writer { encoder: self, json: Vec::new(), ancestors: Vec::new() };
        Ok(match writer.value(value) {
            Ok(()) => Ok(writer.json),
            Err(Stop::Thrown(error)) => return Err(error),
            Err(Stop::TooLarge) => Err(Error::limit(format!("{what} would be over {} MiB as JSON", VALUE / MIB))),
            Err(Stop::TooDeep) => Err(Error::limit(format!("{what} would be nested over {NESTING} deep as JSON"))),
        })
    }
}

struct Writer<'a> {
    encoder: &'a Encoder,
    json: Vec<u8>,
    ancestors: Vec<Value>,
}

impl Writer<'_> {
    fn value(&mut self, value: Value) -> Result<(), Stop> {
        match value.type_of() {
            Type::Undefined | Type::Null | Type::Uninitialized => self.json.extend(b"null"),
            Type::Bool => self.scalar(value.as_bool()),
            Type::Int => self.scalar(value.as_int()),
            Type::Float => self.float(value.as_float().unwrap_or_default()),
            Type::String => self.string(value.get()?)?,
            _ if self.ancestors.contains(&value) => self.scalar("[Circular]"),
            _ if self.ancestors.len() == NESTING => return Err(Stop::TooDeep),
            _ => {
                self.ancestors.push(value.clone());
                self.compound(value)?;
                self.ancestors.pop();
            }
        }
        if self.json.len() > VALUE { Err(Stop::TooLarge) } else { Ok(()) }
    }

    fn compound(&mut self, value: Value) -> Result<(), Stop> {
        if let Some(array) = value.as_array() {
            // The length is read as a float, since a sparse array can be longer than an `i32`.
            let length: f64 = array.as_object().get(PredefinedAtom::Length)?;
            self.json.push(b'[');
            for index in 0..length as u32 {
                self.value(array.as_object().get(index)?)?;
                self.json.push(b',');
            }
            self.close(b']');
        } else if let Some(object) = self.as_plain(&value)? {
            self.json.push(b'{');
            for property in object.props::<JsString, Value>() {
                let (key, value) = property?;
                if !value.is_undefined() {
                    self.string(key)?;
                    self.json.push(b':');
                    self.value(value)?;
                    self.json.push(b',');
                }
            }
            self.close(b'}');
        } else {
            self.value(self.encoder.hooks.get::<_, Function>("simplify")?.call((value,))?)?;
        }
        Ok(())
    }

    fn as_plain<'v>(&self, value: &'v Value) -> JsResult<Option<&'v Object>> {
        let Some(object) = value.as_object().filter(|_| value.type_of() == Type::Object && !value.is_proxy()) else {
            return Ok(None);
        };
        let is_plain = object.get_prototype() == self.encoder.object_prototype
            && !object.get::<_, Value>(PredefinedAtom::ToJSON)?.is_function();
        Ok(is_plain.then_some(object))
    }

    fn close(&mut self, bracket: u8) {
        self.json.pop_if(|last| *last == b',');
        self.json.push(bracket);
    }

    fn float(&mut self, number: f64) {
        if number.is_nan() {
            self.scalar("NaN");
        } else if number.is_infinite() {
            self.scalar(if number > 0.0 { "Infinity" } else { "-Infinity" });
        } else if number.fract() == 0.0 && number.abs() < 1e18 {
            // A whole number has no ".0", or methods would refuse it as an integer. Adding zero turns -0 into 0.
            write!(self.json, "{}", number + 0.0).expect("writing to memory");
        } else {
            self.scalar(number);
        }
    }

    fn string(&mut self, string: JsString) -> Result<(), Stop> {
        let bytes = string.clone().to_cstring()?;
        if bytes.len() > VALUE {
            return Err(Stop::TooLarge);
        }
        match std::str::from_utf8(bytes.as_bytes()) {
            Ok(text) => self.scalar(text),
            Err(_) => self.scalar(well_formed(string)?),
        }
        Ok(())
    }

    fn scalar(&mut self, scalar: impl serde::Serialize) {
        serde_json::to_writer(&mut self.json, &scalar).expect("writing to memory");
    }
}
