//! The page on the web service.

use maud::html;

use super::recipe::copyable;
use super::site::{Site, View};
use crate::analysis::ANALYSES;
use crate::service::OPERATIONS;

pub struct Client {
    pub path: &'static str,
    pub text: &'static str,
    needs: &'static str,
}

pub const CLIENTS: [Client; 3] = [
    Client {
        path: "/clients/classify.sh",
        text: include_str!("../../clients/curl/classify.sh"),
        needs: "bash and curl",
    },
    Client {
        path: "/clients/classify.pl",
        text: include_str!("../../clients/perl/classify.pl"),
        needs: "Perl and SOAP::Lite",
    },
    Client {
        path: "/clients/classify.rb",
        text: include_str!("../../clients/ruby/classify.rb"),
        needs: "Ruby and soap4r",
    },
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
            p {
                "Each is one file that classifies a matrix's samples, and is meant to be copied \
                 and changed."
            }
            ul { @for client in &CLIENTS {
                @let name = client.path.trim_start_matches("/clients/");
                li { a href=(site.link(client.path)) download { (name) } ", for " (client.needs) }
            } }
            (copyable("client", &command))
        }
    };
    site.show("Web service", &content, None)
}
