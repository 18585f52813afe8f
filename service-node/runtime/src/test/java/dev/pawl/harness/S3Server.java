package dev.pawl.harness;

import dev.pawl.access.Ports;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.S3Object;

/**
 * SeaweedFS, with one bucket, over HTTP and HTTPS. Like MySQL, it runs under QEMU where it is not built for the
 * processor.
 */
public final class S3Server extends LoopbackServer {
    public static final String BUCKET = "lake";
    public static final String USER = "etl";
    public static final String SECRET = "s3cret-of-the-tests";
    private static S3Server shared;

    public final int tlsPort = Command.unchecked(Ports::free);
    public final S3Client client = S3Client.builder()
            .endpointOverride(URI.create("http://" + HOST + ":" + port))
            .forcePathStyle(true)
            .region(Region.US_EAST_1)
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create(USER, SECRET)))
            .build();
    private final List<Object> server = new ArrayList<>(Programs.forX86("seaweedfs/bin/weed"));

    private S3Server() {
        write("password", SECRET);
        write("s3.json", """
                {"identities": [{"name": "etl", "actions": ["Admin", "Read", "Write", "List"],
                  "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}""".formatted(USER, SECRET));
        SelfSigned.write(directory, "ca", "DNS:localhost");
        server.addAll(List.of(
                "server",
                "-dir=.",
                "-ip=" + HOST,
                "-ip.bind=" + HOST,
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=1024",
                "-volume.max=30",
                "-s3",
                "-s3.config=s3.json",
                "-s3.port=" + port,
                "-s3.port.https=" + tlsPort,
                "-s3.port.iceberg=0",
                "-s3.key.file=ca.key",
                "-s3.cert.file=ca.crt",
                "-s3.localSocket=s3.sock",
                "-filer.localSocket=filer.sock"));
        for (String option : List.of(
                "master.port",
                "master.port.grpc",
                "volume.port",
                "volume.port.grpc",
                "filer.port",
                "filer.port.grpc",
                "s3.port.grpc")) {
            server.add("-" + option + "=" + Command.unchecked(Ports::free));
        }
        start();
    }

    public static synchronized S3Server shared() {
        shared = shared == null ? new S3Server() : shared;
        return shared;
    }

    public String yaml() {
        return yaml("http://" + HOST + ":" + port, "");
    }

    public String yaml(String endpoint, String keys) {
        return "{s3: %s, endpoint: \"%s\", user: %s, password-file: %s/password, %s}"
                .formatted(BUCKET, endpoint, USER, directory, keys);
    }

    public void put(String key, byte[] bytes) {
        client.putObject(request -> request.bucket(BUCKET).key(key), RequestBody.fromBytes(bytes));
    }

    public byte[] get(String key) {
        return client.getObjectAsBytes(request -> request.bucket(BUCKET).key(key))
                .asByteArray();
    }

    public List<String> keys(String prefix) {
        return client.listObjectsV2Paginator(request -> request.bucket(BUCKET).prefix(prefix)).contents().stream()
                .map(S3Object::key)
                .filter(key -> !key.endsWith("/"))
                .sorted()
                .toList();
    }

    public List<String> uploads(String prefix) {
        return client.listMultipartUploads(request -> request.bucket(BUCKET)).uploads().stream()
                .map(MultipartUpload::key)
                .filter(key -> key.startsWith(prefix))
                .toList();
    }

    @Override
    Command command() {
        return Command.of(server).in(directory);
    }

    @Override
    boolean isReady() {
        if (client.listBuckets().buckets().isEmpty()) {
            client.createBucket(request -> request.bucket(BUCKET));
        }
        put("ready", new byte[2 << 10]);
        // SeaweedFS removes its directory of uploads when that is empty, and with it an upload that begins just then.
        client.createMultipartUpload(request -> request.bucket(BUCKET).key("ready"));
        return true;
    }
}
