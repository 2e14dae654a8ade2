use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::error::Code;
use crate::service::{ChosenAnalysis, Content};

fn envelope(body: &str) -> String {
    format!(
        r#"<s:Envelope xmlns:s="{}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><s:Body>{body}</s:Body></s:Envelope>"#,
        Version::Soap11.namespace()
    )
}

fn parse_from(xml: impl Read) -> Result<Call, Fault> {
    read(xml, &mut Version::Soap11, 32, &|| Ok(tempfile::tempfile()?.into()))
}

fn parse(body: &str) -> Call {
    parse_from(envelope(body).as_bytes()).unwrap()
}

fn refusal(xml: &str) -> Fault {
    parse_from(xml.as_bytes()).err().unwrap_or_else(|| panic!("{xml} was accepted"))
}

fn content_of(call: Call) -> String {
    let mut contents: Vec<Content> =
        call.into_parameters().unwrap().contents.into_values().collect();
    assert_eq!(contents.len(), 1);
    let (Content::Text(content) | Content::Bytes(content)) = contents.remove(0);
    std::io::read_to_string(content).unwrap()
}

/// Hands out a few bytes at a time, so that every token straddles a read.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.1.min(buffer.len());
        self.0.read(&mut buffer[..count])
    }
}

#[test]
fn each_clients_way_of_launching_reads_the_same() {
    for body in [
        r#"<launchAnalysis xmlns="urn:bionmf:v1"><matrixId>m</matrixId><sampleClassification><rankMax>4</rankMax></sampleClassification></launchAnalysis>"#,
        r#"<n:launchAnalysis xmlns:n="urn:bionmf:v1"> <n:sampleClassification>
            <n:rankMax> 4 </n:rankMax> <n:runs/> </n:sampleClassification> <n:matrixId>m</n:matrixId> </n:launchAnalysis>"#,
        r#"<t:launchAnalysis xmlns:t="urn:bionmf:v1"><c-gensym3 xsi:type="xsd:int">m</c-gensym3><sampleClassification><rankMin xsi:nil="true"/><rankMax xsi:type="xsd:base64Binary">NA==</rankMax></sampleClassification></t:launchAnalysis>"#,
    ] {
        let parameters = parse(body).into_parameters().unwrap();
        let ChosenAnalysis { analysis, options: given } = parameters.analysis.unwrap();
        assert_eq!(
            (parameters.texts["matrixId"].as_str(), analysis.name),
            ("m", "sample-classification")
        );
        assert_eq!(given, [("rankMax".to_owned(), "4".to_owned())], "{body}");
    }
}

#[test]
fn content_keeps_its_leading_tab_however_it_is_sent() {
    for field in [
        "<text>\ta&lt;é\n</text>",
        "<text>&#9;<!-- remark -->a<![CDATA[<]]>&#xe9;\n</text>",
        "<text/><data>CWE8\n w6kK</data>",
        r#"<text xsi:type="xsd:base64Binary">CWE8w6kK</text><data xsi:nil="true"/>"#,
        r#"<c-gensym1 xsi:nil="true"/><c-gensym2>	a&lt;é&#10;</c-gensym2>"#,
    ] {
        assert_eq!(
            content_of(parse(&format!("<uploadMatrix>{field}</uploadMatrix>"))),
            "\ta<é\n",
            "{field}"
        );
    }
}

#[test]
fn envelope_that_lost_its_prefix_is_read_in_the_version_it_declares() {
    let (namespace, mut version) = (Version::Soap11.namespace(), Version::Soap12);
    let xml =
        format!(r#"<Envelope xmlns:soap="{namespace}"><Body><listAnalyses/></Body></Envelope>"#);
    read(xml.as_bytes(), &mut version, 32, &|| Ok(tempfile::tempfile()?.into())).unwrap();
    assert_eq!(version, Version::Soap11);

    let foreign = xml.replace("<Envelope ", r#"<Envelope xmlns="urn:another" "#);
    assert_eq!(refusal(&foreign).protocol_code, Some("VersionMismatch"));
}

#[test]
fn utf16_request_is_read() {
    let xml = format!("\u{feff}{}", envelope("<uploadFile><text>é</text></uploadFile>"));
    let bytes: Vec<u8> = xml.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(content_of(parse_from(&bytes[..]).unwrap()), "é");
}

#[test]
fn bad_request_is_refused_with_its_cause() {
    let nested = format!("<getStatus>{}", "<a>".repeat(100_000));
    let long = format!("<getStatus><jobId>{}</jobId></getStatus>", "x".repeat(MAX_MARKUP_BYTES));
    for (xml, code, cause) in [
        (String::new(), Code::BadRequest, "not a SOAP Envelope"),
        (format!("<!DOCTYPE x [<!ENTITY e 'e'>]>{}", envelope("")), Code::BadRequest, "DOCTYPE"),
        (envelope(""), Code::BadRequest, "no Body with an operation"),
        (envelope("<getStatos/>"), Code::BadRequest, "did you mean `getStatus`"),
        (
            envelope("<getStatus><jobID>1</jobID></getStatus>"),
            Code::UnknownOption,
            "did you mean `jobId`",
        ),
        (envelope("<getStatus><jobId>&e;</jobId></getStatus>"), Code::BadRequest, "well-formed"),
        (
            envelope("<getStatus><jobId>1</jobId><jobId>2</jobId></getStatus>"),
            Code::BadRequest,
            "twice",
        ),
        (envelope("<listAnalyses/><listAnalyses/>"), Code::BadRequest, "more than one"),
        (envelope("<uploadFile><text>a & b</text></uploadFile>"), Code::BadRequest, "&amp;"),
        (envelope("<uploadFile><text>a<b/></text></uploadFile>"), Code::BadRequest, "&lt;"),
        (envelope("<listAnalyses/>").replace("</s:Envelope>", ""), Code::BadRequest, "ends before"),
        (envelope(&nested), Code::LimitExceeded, "32"),
        (envelope(&long), Code::LimitExceeded, "64 KiB"),
    ] {
        let error = refusal(&xml).error;
        assert!(error.code == code && error.message.contains(cause), "{cause}: {error:?}");
    }
}

#[test]
fn faults_of_the_protocol_have_soaps_own_codes() {
    let with_header = |attributes: &str| {
        envelope("<listAnalyses/>")
            .replace("<s:Body>", &format!("<s:Header><h {attributes}/></s:Header><s:Body>"))
    };
    assert_eq!(refusal(&with_header("s:mustUnderstand='1'")).protocol_code, Some("MustUnderstand"));
    assert!(
        parse_from(with_header("s:mustUnderstand='1' s:actor='urn:another'").as_bytes()).is_ok()
    );
    assert_eq!(refusal("<Envelope><Body/></Envelope>").protocol_code, Some("VersionMismatch"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_content_arrives_whole_in_reads_of_any_size(text in "[a<&\\]>é\t\n]{1,60}", step in 1..9usize) {
        let cdata = format!("<![CDATA[{}]]>", text.replace("]]>", "]]]]><![CDATA[>"));
        for sent in [quick_xml::escape::escape(&text).into_owned(), cdata] {
            let xml = envelope(&format!("<uploadFile><text>{sent}</text></uploadFile>"));
            prop_assert_eq!(&content_of(parse_from(Trickle(xml.as_bytes(), step)).unwrap()), &text);
        }
    }

    #[test]
    fn damaged_request_is_read_or_refused(at in 0..253usize, byte: u8) {
        let mut xml = envelope("<uploadMatrix><name>n</name><data>CWE8</data><readOptions><header>1</header></readOptions></uploadMatrix>").into_bytes();
        xml[at] = byte;
        if let Err(fault) = parse_from(&xml[..]) {
            prop_assert!(fault.error.is_refusal(), "{:?}", fault);
        }
    }
}
