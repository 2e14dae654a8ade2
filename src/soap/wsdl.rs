//! Writes the WSDL from the declarations of operations, replies and options.

use std::io;

use quick_xml::escape::partial_escape;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::envelope::NAMESPACE;
use crate::analysis::{ANALYSES, Analysis};
use crate::error::Error;
use crate::format::read_options;
use crate::options::{Declaration, Kind};
use crate::service::schema::{Field, Occurs, Record, Scalar, Type};
use crate::service::{Described, OPERATIONS, Operation};

/// Prefix and name. SOAP 1.1 comes first, as older clients take the first port they find.
const BINDINGS: [(&str, &str); 2] = [("soap", "BioNmfSoap"), ("soap12", "BioNmfSoap12")];

pub fn wsdl(endpoint: &str) -> String {
    let root = Node::new("wsdl:definitions")
        .with("name", "BioNmf")
        .with("targetNamespace", NAMESPACE)
        .with("xmlns:tns", NAMESPACE)
        .with("xmlns:wsdl", "http://schemas.xmlsoap.org/wsdl/")
        .with("xmlns:soap", "http://schemas.xmlsoap.org/wsdl/soap/")
        .with("xmlns:soap12", "http://schemas.xmlsoap.org/wsdl/soap12/")
        .with("xmlns:xsd", "http://www.w3.org/2001/XMLSchema")
        .add([Node::new("wsdl:types").add([schema()])])
        .add(messages())
        .add([port_type()])
        .add(BINDINGS.map(binding))
        .add([service(endpoint)]);
    let mut writer = quick_xml::Writer::new_with_indent(Vec::new(), ' ', 2);
    let declared = writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
    declared.and_then(|()| root.write(&mut writer)).expect("writing to memory");
    String::from_utf8(writer.into_inner()).expect("made of text") + "\n"
}

/// XML Schema's own name for it.
pub fn xsd_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Text => "string",
        Scalar::Bytes => "base64Binary",
        Scalar::Time => "dateTime",
        Scalar::Int32 => "int",
        Scalar::Int64 => "long",
        Scalar::Number => "double",
        Scalar::Cell => "anyType",
    }
}

/// The schema declares its own prefixes, so that it is also whole when cut out.
fn schema() -> Node {
    let wrapper = |name: &str, fields| {
        named("xsd:element", name).add([Node::new("xsd:complexType").add([fields])])
    };
    let mut schema = Node::new("xsd:schema")
        .with("targetNamespace", NAMESPACE)
        .with("elementFormDefault", "qualified")
        .with("xmlns:tns", NAMESPACE)
        .with("xmlns:xsd", "http://www.w3.org/2001/XMLSchema");
    let mut records = Vec::new();
    for operation in OPERATIONS {
        let result =
            Field { name: "result", kind: operation.gives, occurs: Occurs::Once, help: "" };
        schema = schema.add([
            wrapper(operation.name, sequence(operation.takes)),
            wrapper(&format!("{}Response", operation.name), sequence(&[result])),
        ]);
        operation.gives.collect_records(&mut records);
    }
    Error::TYPE.collect_records(&mut records);
    let record_types = records.into_iter().map(record_type);
    let analysis_types = ANALYSES
        .iter()
        .flat_map(|analysis| options_types(&type_name(analysis.name), analysis.declarations()));
    schema
        .add([element("error", "tns:ErrorDetail", Occurs::Once, "")])
        .add(record_types)
        .add(options_types("Read", read_options()))
        .add(analysis_types)
}

/// A type with one field gets no extension point, since zeep would then stop unwrapping it.
fn record_type(record: &Record) -> Node {
    let extension = Node::new("xsd:any")
        .with("namespace", "##other")
        .with("processContents", "lax")
        .with("minOccurs", "0")
        .with("maxOccurs", "unbounded");
    let fields = elements(record.fields).add((record.fields.len() > 1).then_some(extension));
    named("xsd:complexType", record.name).add([fields])
}

fn sequence(fields: &[Field]) -> Node {
    // SOAP::Lite's stubs number a sequence's own elements, and pass over a choice. They would put
    // the analysis in the field after it, unless that is out of their sight too.
    let choice = fields.iter().position(|field| matches!(field.kind, Type::Analysis));
    let (through_choice, after) = fields.split_at(choice.map_or(fields.len(), |at| at + 1));
    elements(through_choice).add((!after.is_empty()).then(|| elements(after)))
}

fn elements(fields: &[Field]) -> Node {
    Node::new("xsd:sequence").add(fields.iter().map(|field| {
        let kind = match field.kind {
            Type::Scalar(scalar) => format!("xsd:{}", xsd_name(scalar)),
            Type::Record(record) => format!("tns:{}", record.name),
            Type::ReadOptions => "tns:ReadOptions".to_owned(),
            Type::Analysis => {
                return Node::new("xsd:choice").add(ANALYSES.iter().map(analysis_element));
            }
        };
        let element = element(field.name, &kind, field.occurs, field.help);
        if matches!(field.kind, Type::Scalar(Scalar::Cell)) {
            element.with("nillable", "true")
        } else {
            element
        }
    }))
}

fn analysis_element(analysis: &Analysis) -> Node {
    let kind = format!("tns:{}Options", type_name(analysis.name));
    element(&analysis.element_name(), &kind, Occurs::Once, analysis.about)
}

/// Defaults are only described: a client that filled them in would hide what the user chose.
fn options_types(owner: &str, options: Vec<Declaration>) -> Vec<Node> {
    let mut types = Vec::new();
    let mut elements = Vec::new();
    for option in options {
        let kind = match &option.kind {
            Kind::Integer { max, .. } if *max > i32::MAX.into() => "xsd:long".to_owned(),
            Kind::Integer { .. } => "xsd:int".to_owned(),
            Kind::Number { .. } => "xsd:double".to_owned(),
            Kind::Flag => "xsd:boolean".to_owned(),
            Kind::Text | Kind::File | Kind::Model | Kind::Matrices => "xsd:string".to_owned(),
            Kind::Choice(choices) => {
                let name = format!("{owner}{}", type_name(option.name));
                let values =
                    choices.iter().map(|choice| Node::new("xsd:enumeration").with("value", choice));
                let restriction =
                    Node::new("xsd:restriction").with("base", "xsd:string").add(values);
                types.push(named("xsd:simpleType", &name).add([restriction]));
                format!("tns:{name}")
            }
        };
        let help = format!("{} {}", option.help, option.takes()).replace('`', "");
        let repeats = matches!(option.kind, Kind::Matrices);
        let occurs = if repeats { Occurs::Repeated } else { Occurs::Optional };
        elements.push(element(option.name, &kind, occurs, &help));
    }
    let sequence = Node::new("xsd:sequence").add(elements);
    types.insert(0, named("xsd:complexType", &format!("{owner}Options")).add([sequence]));
    types
}

fn messages() -> impl Iterator<Item = Node> {
    let message = |name: &str, part: &str, element: &str| {
        named("wsdl:message", name)
            .add([named("wsdl:part", part).with("element", &format!("tns:{element}"))])
    };
    let pairs = OPERATIONS.iter().flat_map(move |operation| {
        let name = operation.name;
        let response = format!("{name}Response");
        [
            message(&format!("{name}Request"), "parameters", name),
            message(&response, "parameters", &response),
        ]
    });
    pairs.chain([message("BioNmfFault", "error", "error")])
}

fn port_type() -> Node {
    named("wsdl:portType", "BioNmf").add(OPERATIONS.iter().map(|operation| {
        named("wsdl:operation", operation.name).add([
            Node::new("wsdl:documentation").saying(operation.about),
            Node::new("wsdl:input").with("message", &format!("tns:{}Request", operation.name)),
            Node::new("wsdl:output").with("message", &format!("tns:{}Response", operation.name)),
            named("wsdl:fault", "BioNmfFault").with("message", "tns:BioNmfFault"),
        ])
    }))
}

fn binding((prefix, name): (&str, &str)) -> Node {
    let soap = |tag: &str| Node::new(&format!("{prefix}:{tag}"));
    let style = soap("binding")
        .with("style", "document")
        .with("transport", "http://schemas.xmlsoap.org/soap/http");
    let operation = |operation: &Operation| {
        let action = format!("{NAMESPACE}#{}", operation.name);
        let fault = named("wsdl:fault", "BioNmfFault")
            .add([soap("fault").with("name", "BioNmfFault").with("use", "literal")]);
        named("wsdl:operation", operation.name)
            .add([soap("operation").with("soapAction", &action)])
            .add([Node::new("wsdl:input").add([soap("body").with("use", "literal")])])
            .add([Node::new("wsdl:output").add([soap("body").with("use", "literal")])])
            // Axis 1.4 with WSDL4J 1.6 rejects a whole WSDL that has a soap12:fault.
            .add((prefix == "soap").then_some(fault))
    };
    let operations = OPERATIONS.iter().map(operation);
    named("wsdl:binding", name).with("type", "tns:BioNmf").add([style]).add(operations)
}

fn service(endpoint: &str) -> Node {
    let about = "Finds structure in gene-expression matrices. Upload a matrix, launch an analysis, \
                 ask for its status until it has finished, and get the results.";
    let ports = BINDINGS.map(|(prefix, name)| {
        let address = Node::new(&format!("{prefix}:address")).with("location", endpoint);
        named("wsdl:port", name).with("binding", &format!("tns:{name}")).add([address])
    });
    let documentation = Node::new("wsdl:documentation").saying(about);
    named("wsdl:service", "BioNmfService").add([documentation]).add(ports)
}

fn element(name: &str, kind: &str, occurs: Occurs, help: &str) -> Node {
    let annotation = Node::new("xsd:annotation").add([Node::new("xsd:documentation").saying(help)]);
    let element = named("xsd:element", name).with("type", kind);
    let element = if help.is_empty() { element } else { element.add([annotation]) };
    match occurs {
        Occurs::Once => element,
        Occurs::Optional => element.with("minOccurs", "0"),
        Occurs::Repeated => element.with("minOccurs", "0").with("maxOccurs", "unbounded"),
    }
}

fn named(tag: &str, name: &str) -> Node {
    Node::new(tag).with("name", name)
}

fn type_name(name: &str) -> String {
    heck::AsUpperCamelCase(name).to_string()
}

#[derive(Default)]
struct Node {
    tag: String,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Vec<Node>,
}

impl Node {
    fn new(tag: &str) -> Self {
        Self { tag: tag.to_owned(), ..Self::default() }
    }

    fn with(mut self, attribute: &'static str, value: &str) -> Self {
        self.attributes.push((attribute, value.to_owned()));
        self
    }

    fn saying(self, text: &str) -> Self {
        Self { text: text.to_owned(), ..self }
    }

    fn add(mut self, children: impl IntoIterator<Item = Node>) -> Self {
        self.children.extend(children);
        self
    }

    fn write(&self, writer: &mut quick_xml::Writer<Vec<u8>>) -> io::Result<()> {
        let attributes = self.attributes.iter().map(|(name, value)| (*name, value.as_str()));
        let element = writer.create_element(&self.tag).with_attributes(attributes);
        if !self.children.is_empty() {
            element.write_inner_content(|writer| {
                self.children.iter().try_for_each(|child| child.write(writer))
            })?;
        } else if !self.text.is_empty() {
            element.write_text_content(BytesText::from_escaped(partial_escape(&self.text)))?;
        } else {
            element.write_empty()?;
        }
        Ok(())
    }
}
