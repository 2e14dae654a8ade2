//! A reply as a plain tree, and its check against the WSDL's schema.

use std::io::Write;
use std::process::{Command, Stdio};

use super::in_repository;

#[derive(Clone, Debug)]
pub struct Xml {
    pub name: String,
    pub text: String,
    pub children: Vec<Xml>,
}

impl Xml {
    pub fn parse(text: &str) -> Self {
        Self::from(
            roxmltree::Document::parse(text)
                .unwrap_or_else(|error| panic!("{error}: {text}"))
                .root_element(),
        )
    }

    fn from(node: roxmltree::Node) -> Self {
        Self {
            name: node.tag_name().name().to_owned(),
            text: node.text().unwrap_or_default().to_owned(),
            children: node.children().filter(|child| child.is_element()).map(Self::from).collect(),
        }
    }

    pub fn all(&self, name: &str) -> Vec<&Xml> {
        self.children.iter().filter(|child| child.name == name).collect()
    }

    /// The first element along a path such as `Body/Fault/faultcode`.
    pub fn find(&self, path: &str) -> Option<&Xml> {
        path.split('/').try_fold(self, |node, name| node.all(name).first().copied())
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> &str {
        &self.find(path).unwrap_or_else(|| panic!("no {path} in {self:?}")).text
    }
}

/// Has xmllint validate the reply's own element, or its fault's detail.
pub fn assert_valid(envelope: &str) {
    let cut_out = |text: &str, wanted: &dyn Fn(roxmltree::Node) -> bool| {
        let document = roxmltree::Document::parse(text).unwrap();
        document.descendants().find(|node| wanted(*node)).map(|node| text[node.range()].to_owned())
    };
    let wsdl = std::fs::read_to_string(in_repository("wsdl/bionmf.wsdl")).unwrap();
    let schema = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&schema, cut_out(&wsdl, &|node| node.tag_name().name() == "schema").unwrap())
        .unwrap();
    let ours = cut_out(envelope, &|node| node.tag_name().namespace() == Some("urn:bionmf:v1"));

    let mut command = Command::new("xmllint");
    command
        .args(["--noout", "--schema"])
        .arg(schema.path())
        .arg("-")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped());
    let mut xmllint = command.spawn().expect("xmllint is installed");
    xmllint.stdin.take().unwrap().write_all(ours.expect(envelope).as_bytes()).unwrap();
    let output = xmllint.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
