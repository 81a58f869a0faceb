//! Addresses, certificates and rules that work with `psql`.

use std::process::Command;

use crate::support::postgres::{PASSWORD, Postgres};
use crate::support::process::*;
use crate::support::*;

fn serve(postgres: &Postgres, address: &str) -> Command {
    let mut serve = serve_in(postgres.path(), "");
    serve.env("FOOTPATH_STORE", address);
    serve
}

fn in_pairs(postgres: &Postgres, more: &str) -> Command {
    serve(
        postgres,
        &format!(
            "host=localhost port={} user=footpath password='{PASSWORD}' dbname=postgres {more}",
            postgres.port
        ),
    )
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_address_may_be_in_either_form_and_takes_its_tls_from_the_environment() {
    let postgres = Postgres::new();
    Serving::of(&mut in_pairs(&postgres, ""));
    assert_eq!(postgres.sql("SELECT version FROM footpath_format"), "1");
    let usual =
        "target_session_attrs=primary&gssencmode=disable&keepalives_count=3&client_encoding=UTF8&sslsni=1";
    let url = format!("postgres://footpath@127.0.0.1/postgres?port={}&{usual}", postgres.port);
    Serving::of(serve(&postgres, &url).env("PGPASSWORD", PASSWORD));

    let checked = || {
        let mut serve = serve(&postgres, &postgres.url());
        serve.env("PGSSLMODE", "verify-full").env("PGSSLROOTCERT", "ca.pem");
        serve
    };
    assert_mentions(output(&mut checked(), 1), &["not valid for name"]);
    Serving::of(checked().env("FOOTPATH_STORE", postgres.url().replace("127.0.0.1", "localhost")));
    Serving::of(checked().env("FOOTPATH_STORE", postgres.url() + "?sslmode=verify-ca"));

    std::fs::write(postgres.path().join("data/pg_hba.conf"), "hostnossl all all 127.0.0.1/32 scram-sha-256")
        .unwrap();
    postgres.stop();
    postgres.start();
    Serving::of(&mut in_pairs(&postgres, ""));
    assert_mentions(output(&mut in_pairs(&postgres, "sslmode=require"), 1), &["no pg_hba.conf entry"]);
    assert_mentions(
        output(&mut in_pairs(&postgres, "password=wrong"), 1),
        &["password authentication failed"],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_certificates_of_postgresqls_own_recipes_are_taken_or_told_how_to_mend() {
    let postgres = Postgres::new();
    let openssl = |arguments: &str| {
        output(Command::new("openssl").args(arguments.split(' ')).current_dir(postgres.path()), 0);
        postgres.stop();
        postgres.start();
    };
    let checked = |root: &str| in_pairs(&postgres, &format!("sslmode=verify-full sslrootcert={root}"));

    // This one is its own issuer, and has its name only in the CN.
    openssl("req -new -x509 -key server.key -subj /CN=localhost -out server.pem");
    Serving::of(&mut checked("server.pem"));
    assert_mentions(output(&mut checked("ca.pem"), 1), &["certificate"]);
    openssl("req -new -x509 -key server.key -subj /CN=elsewhere -out server.pem");
    assert_mentions(output(&mut checked("server.pem"), 1), &["not valid for name"]);

    openssl("req -new -x509 -key client.key -subj /CN=root -out root.pem");
    let signed =
        "req -new -key server.key -subj /CN=localhost -CA root.pem -CAkey client.key -out server.pem";
    openssl(&format!("{signed} -config /dev/null -addext basicConstraints=CA:FALSE"));
    Serving::of(&mut checked("root.pem"));

    // From version 3.2 on, OpenSSL makes a certificate of version 1 only when told to.
    let help = Command::new("openssl").args(["req", "-help"]).output().unwrap().stderr;
    openssl(&format!(
        "{signed} -config /dev/null{}",
        if String::from_utf8_lossy(&help).contains("-x509v1") { " -x509v1" } else { "" }
    ));
    Serving::of(&mut in_pairs(&postgres, "sslmode=require"));
    Serving::of(&mut checked("server.pem"));
    assert_mentions(output(&mut checked("root.pem"), 1), &["version 1", "subjectAltName"]);
}
