//! The page on the web service.

use maud::html;

use super::recipe::copyable;
use super::site::{Site, View};
use crate::analysis::ANALYSES;
use crate::service::OPERATIONS;

pub struct Client {
    pub path: &'static str,
    pub text: &'static str,
    about: &'static str,
}

macro_rules! client {
    ($folder:literal, $name:literal, $about:literal) => {
        Client {
            path: concat!("/clients/", $name),
            text: include_str!(concat!("../../clients/", $folder, "/", $name)),
            about: $about,
        }
    };
}

pub const CLIENTS: [Client; 7] = [
    client!("curl", "classify.sh", "runs any analysis, with bash and curl"),
    client!("perl", "BioNMF.pm", "is the Perl library, on SOAP::Lite"),
    client!("perl", "bionmf.pl", "runs any analysis with it, and lists, cancels and fetches jobs"),
    client!("perl", "classify.pl", "is a short example of its use"),
    client!("ruby", "bionmf_client.rb", "is the Ruby library, on soap4r"),
    client!("ruby", "bionmf.rb", "runs any analysis with it, and lists, cancels and fetches jobs"),
    client!("ruby", "classify.rb", "is a short example of its use"),
];

pub fn page(site: &Site) -> View {
    let wsdl = format!("{}/soap?wsdl", site.account.base_url);
    let token = if site.needs_token { " BIONMF_TOKEN=YOUR-TOKEN" } else { "" };
    let base_url = site.account.base_url;
    let command = format!("BIONMF_URL={base_url}{token} bash classify.sh matrix.tsv results");
    let content = html! {
        div.narrow {
            h1 { "The web service" }
            p.lead {
                "A script or a workflow engine can do all that these pages do, over SOAP 1.1 or \
                 1.2. Import " a href=(wsdl) { "the WSDL" } " from this address:"
            }
            (copyable("wsdl", &wsdl))
            p {
                "The same operations speak JSON, as "
                a href=(site.link("/api/v1/openapi.json")) { "the OpenAPI document" } " describes."
            }
            @if site.needs_token { p {
                "Send your token as the password of HTTP Basic, with any user name, or as a Bearer \
                 token."
            } }
            h2 { "Operations" }
            p {
                "A job takes four calls: upload a matrix, launch an analysis, ask for the status \
                 until it has finished, and get the results."
            }
            dl { @for operation in OPERATIONS {
                dt { code { (operation.name) } } dd { (operation.about) }
            } }
            h2 { "Analyses" }
            p { "Each has an element in " code { "launchAnalysis" } ", which holds its options." }
            dl { @for analysis in ANALYSES {
                dt { code { (analysis.element_name()) } } dd { (analysis.about) }
            } }
            h2 { "Clients" }
            p { "Keep a program and its library in one folder." }
            ul { @for client in &CLIENTS {
                @let name = client.path.trim_start_matches("/clients/");
                li { a href=(site.link(client.path)) download { (name) } " " (client.about) "." }
            } }
            (copyable("client", &command))
        }
    };
    site.show("Web service", &content, None)
}
