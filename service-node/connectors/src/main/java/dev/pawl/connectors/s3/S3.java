package dev.pawl.connectors.s3;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Key;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.location.Location;
import java.util.List;

/** A bucket of Amazon S3, or of a server that speaks its protocol. */
public final class S3 implements Location {
    static final Key<String> ENDPOINT = Key.text("endpoint", "The URL of an S3 server other than Amazon's.");
    static final Key<String> REGION = Key.text("region", "Of the bucket, such as eu-central-1.");
    private static final Key<String> BUCKET = Key.text("s3", "The name of an S3 bucket.");

    @Override
    public String name() {
        return "s3";
    }

    @Override
    public List<Key<String>> addressKeys() {
        return List.of(BUCKET);
    }

    @Override
    public List<Key<?>> connectionKeys() {
        return List.of(ENDPOINT, REGION, CA_FILE);
    }

    @Override
    public List<String> faults(Endpoint endpoint) {
        if (!endpoint.address().matches("[\\w.-]{3,255}")) {
            return List.of("s3 is the bucket's name alone; put a prefix into each file's path");
        } else if (!endpoint.options()
                .get(ENDPOINT)
                .orElse("https://s3")
                .matches("https?://[\\w.:\\[\\]-]+(/[\\w./-]*)?")) {
            return List.of("endpoint is a URL, such as https://s3.example.com:9000");
        } else if (!endpoint.properties().isEmpty()) {
            return List.of("an S3 connection has no properties");
        }
        return (endpoint.user() == null) == endpoint.password().equals(PasswordSource.NONE)
                ? List.of()
                : List.of("give both the access key as user and the secret key as the password, or neither for"
                        + " the host's own credentials");
    }

    @Override
    public FileTree open(Endpoint endpoint, Host host) {
        return new S3Tree(new Bucket(endpoint, host), host);
    }
}
