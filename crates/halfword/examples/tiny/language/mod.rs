//! Translates a program into a module. A program is a series of `(define (NAME PARAM…) FORM…)`.
//!
//! | Form | Value |
//! |---|---|
//! | `12`, `NAME` | a number; a parameter or a name that `let` binds |
//! | `(+ A B)`, and `-`, `*`, `/`, `%`, `<`, `=` | arithmetic; a test gives 1 or 0 |
//! | `(if TEST A B)` | `A`, unless `TEST` is 0 |
//! | `(let NAME A FORM…)` | the last form |
//! | `(print A)` | `A`, after printing it |
//! | `(NAME A…)` | the result of a function |

mod syntax;

use halfword::{
    BinaryOp, Block, Builder, Comparison, Contents, Conversion, Global, Linkage, Location, Module,
    Position, Signature, Type, Value,
};

use self::syntax::{Form, FormKind};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn translate(path: &str, source: &str) -> Result<Module> {
    let mut module = Module::new("armv7-unknown-linux-gnueabihf");
    let printf = Signature::new([Type::Ptr], Type::I32).variadic();
    let printf = module.declare_function("printf", &printf)?;
    let format = module.declare_variable("(format)", module.array_type(Type::I8, 4)?)?;
    let mut contents = Contents::default();
    (contents.bytes, contents.is_constant) = (b"%d\n".into(), true);
    module.define_variable(format, Linkage::Internal, &contents)?;

    // All functions are declared first, so that each can call any other.
    let program = syntax::parse_forms(source)?;
    let mut functions = Vec::new();
    for form in &program {
        let ("define", [header, body @ ..]) = form.as_call()? else {
            return form.fail("expected a definition");
        };
        let (name, params) = header.as_call()?;
        let signature = Signature::new(vec![Type::I32; params.len()], Type::I32);
        let linkage = if name == "main" { Linkage::External } else { Linkage::Internal };
        functions.push((form, module.declare_function(name, &signature)?, linkage, params, body));
    }

    for (form, function, linkage, params, body) in functions {
        let block = module.define_function(function, linkage)?;
        let names = params.iter().map(Form::as_atom).collect::<Result<Vec<_>>>()?;
        let scope = names.into_iter().zip(module.params(block)?).collect();
        let mut translator = Translator { module: &mut module, path, printf, format, block, scope };
        // The first location is where the function starts.
        translator.create_builder(form)?;
        let result = translator.translate_sequence(form, body)?;
        translator.create_builder(form)?.ret(Some(result))?;
    }
    Ok(module)
}

/// Translates one function.
struct Translator<'a> {
    module: &'a mut Module,
    path: &'a str,
    printf: Global,
    format: Global,
    /// The block that instructions are appended to.
    block: Block,
    scope: Vec<(&'a str, Value)>,
}

impl<'a> Translator<'a> {
    /// Returns a builder at the end of the current block, with the source location of `form`.
    fn create_builder(&mut self, form: &Form) -> Result<Builder<'_>> {
        let mut builder = self.module.builder(Position::End(self.block))?;
        builder.set_location(Some(&Location::new(self.path, form.line, 0)))?;
        Ok(builder)
    }

    fn translate_all(&mut self, forms: &[Form<'a>]) -> Result<Vec<Value>> {
        forms.iter().map(|form| self.translate_form(form)).collect()
    }

    fn translate_sequence(&mut self, parent: &Form, forms: &[Form<'a>]) -> Result<Value> {
        self.translate_all(forms)?.pop().map_or_else(|| parent.fail("the body is empty"), Ok)
    }

    fn translate_form(&mut self, form: &Form<'a>) -> Result<Value> {
        if let FormKind::Atom(word) = form.kind {
            return match (word.parse::<i32>(), self.scope.iter().rfind(|(name, _)| *name == word)) {
                (Ok(number), _) => Ok(self.create_builder(form)?.int(Type::I32, number.into())?),
                (_, Some(&(_, value))) => Ok(value),
                _ => form.fail(&format!("`{word}` has no value")),
            };
        }
        match form.as_call()? {
            ("if", [test, then_branch, else_branch]) => {
                self.translate_if(form, test, [then_branch, else_branch])
            }
            ("let", [name, value, body @ ..]) => {
                let binding = (name.as_atom()?, self.translate_form(value)?);
                self.scope.push(binding);
                let result = self.translate_sequence(form, body);
                self.scope.pop();
                result
            }
            (name, arguments) => {
                let arguments = self.translate_all(arguments)?;
                self.translate_call(form, name, &arguments)
                    .or_else(|error| form.fail(&error.to_string()))
            }
        }
    }

    /// Each of the `arms` passes its value to the join block as a block argument.
    fn translate_if(
        &mut self,
        form: &Form,
        test: &Form<'a>,
        arms: [&Form<'a>; 2],
    ) -> Result<Value> {
        let (test, function) = (self.translate_form(test)?, self.block.function());
        let then_branch = self.module.add_block(function, &[])?;
        let else_branch = self.module.add_block(function, &[])?;
        let join = self.module.add_block(function, &[Type::I32])?;

        let mut builder = self.create_builder(form)?;
        let zero = builder.int(Type::I32, 0)?;
        let condition = builder.compare(Comparison::Ne, test, zero)?;
        builder.branch(condition, (then_branch, &[]), (else_branch, &[]))?;
        for (block, arm) in [then_branch, else_branch].into_iter().zip(arms) {
            self.block = block;
            let value = self.translate_form(arm)?;
            self.create_builder(arm)?.jump(join, &[value])?;
        }
        self.block = join;
        Ok(self.module.params(join)?[0])
    }

    fn translate_call(&mut self, form: &Form, name: &str, arguments: &[Value]) -> Result<Value> {
        let (printf, format, callee) = (self.printf, self.format, self.module.global(name));
        let mut builder = self.create_builder(form)?;
        Ok(match (name, arguments) {
            ("+", &[a, b]) => builder.binary(BinaryOp::Add, a, b)?,
            ("-", &[a, b]) => builder.binary(BinaryOp::Sub, a, b)?,
            ("*", &[a, b]) => builder.binary(BinaryOp::Mul, a, b)?,
            ("/", &[a, b]) => builder.binary(BinaryOp::SDiv, a, b)?,
            ("%", &[a, b]) => builder.binary(BinaryOp::SRem, a, b)?,
            ("<" | "=", &[a, b]) => {
                let predicate = if name == "<" { Comparison::Slt } else { Comparison::Eq };
                let condition = builder.compare(predicate, a, b)?;
                builder.convert(Conversion::ZExt, condition, Type::I32)?
            }
            ("print", &[value]) => {
                let format = builder.address(format)?;
                builder.call(printf, &[format, value])?;
                value
            }
            _ => {
                builder.call(callee.ok_or(format!("no function is named `{name}`"))?, arguments)?
            }
        })
    }
}
