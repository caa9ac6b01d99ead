//! TypeScript to JavaScript. Types are dropped, never checked.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Program, TSTypeParameterInstantiation};
use oxc::ast_visit::Visit;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};
use wadi_error::Result;

use super::{parse, syntax_error};

pub struct Stripped {
    pub code: String,
    pub lines: LineMap,
}

/// Places in the JavaScript, in order, each with the line that it came from. All count from 0.
pub struct LineMap(Vec<((u32, u32), u32)>);

impl LineMap {
    /// Takes and gives positions as stack traces have them: counted from 1, and after the wrapper's own line.
    pub fn original(&self, line: u32, column: u32) -> Option<u32> {
        let place = (line.checked_sub(2)?, column.saturating_sub(1));
        let after = self.0.partition_point(|&(start, _)| start <= place);
        let nearby = self.0[after.saturating_sub(1)..].iter().take(2);
        nearby.into_iter().find(|((line, _), _)| *line == place.0).map(|(_, original)| original + 1)
    }
}

pub fn strip_types(text: &str) -> Result<Stripped> {
    let allocator = Allocator::default();
    let path = Path::new("script.ts");
    let mut program = parse(&allocator, text, SourceType::ts()).map_err(|error| syntax_error(text, text, &error))?;
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let transformer = Transformer::new(&allocator, path, &TransformOptions::default());
    let diagnostics = transformer.build_with_scoping(scoping, &mut program).diagnostics;
    if let Some(error) = diagnostics.errors().next() {
        return Err(syntax_error(text, text, error));
    }
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.to_owned()),
        ..CodegenOptions::default()
    };
    let output = Codegen::new().with_options(options).build(&program);
    let tokens = output.map.iter().flat_map(|map| map.get_tokens());
    let lines = tokens.map(|token| ((token.get_dst_line(), token.get_dst_col()), token.get_src_line())).collect();
    Ok(Stripped { code: output.code, lines: LineMap(lines) })
}

pub fn has_type_arguments(program: &Program) -> bool {
    struct Found(bool);
    impl<'a> Visit<'a> for Found {
        fn visit_ts_type_parameter_instantiation(&mut self, _: &TSTypeParameterInstantiation<'a>) {
            self.0 = true;
        }
    }
    let mut found = Found(false);
    found.visit_program(program);
    found.0
}
