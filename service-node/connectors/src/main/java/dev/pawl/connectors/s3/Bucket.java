package dev.pawl.connectors.s3;

import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import dev.pawl.spi.Addressed;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** The client of one bucket, and what its failures mean. */
final class Bucket implements Closeable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int NOT_FOUND = 404;

    /** The object is no longer the version that a request named. */
    static final class Changed extends IOException {
        private static final long serialVersionUID = 1;

        Changed(String file) {
            super(file + " was changed meanwhile");
        }
    }

    private final Endpoint endpoint;
    private final Host host;
    private final Map<String, String> writtenTags = new ConcurrentHashMap<>();
    private @Nullable S3Client client;

    Bucket(Endpoint endpoint, Host host) {
        this.endpoint = endpoint;
        this.host = host;
    }

    /** The tag of each part that was last written through this client, by its upload and number. */
    Map<String, String> writtenTags() {
        return writtenTags;
    }

    String name() {
        return endpoint.address();
    }

    <T> T call(String key, Function<S3Client, T> request) throws IOException {
        long started = System.nanoTime();
        try {
            return request.apply(client());
        } catch (S3Exception e) {
            String code = e.awsErrorDetails() == null
                    ? ""
                    : Strings.nullToEmpty(e.awsErrorDetails().errorCode());
            String answer = "the server answers " + e.statusCode() + " " + code
                    + (e.awsErrorDetails() == null || e.awsErrorDetails().errorMessage() == null
                            ? ""
                            : ": " + e.awsErrorDetails().errorMessage());
            if (code.equals("NoSuchBucket")) {
                throw refusal("there is no bucket " + name());
            } else if (code.equals("NoSuchUpload")) {
                throw new NoSuchFileException(shown(key), null, "the server no longer has its unfinished upload");
            } else if (e.statusCode() == NOT_FOUND) {
                throw new NoSuchFileException(shown(key));
            } else if (code.matches("PreconditionFailed|ConditionalRequestConflict")) {
                throw new Changed(shown(key));
            } else if ((e.statusCode() >= 500 && e.statusCode() != 501)
                    || e.isThrottlingException()
                    || code.matches("RequestTimeout|BadDigest|InternalError")) {
                throw new Outage(endpoint, answer, Duration.ofNanos(System.nanoTime() - started));
            }
            throw new SessionException(shown(key) + ": " + answer.strip()
                    + (e.statusCode() == 403
                            ? "; check the credentials, and that they may list the bucket too"
                            : e.statusCode() == 301 ? "; set the bucket's region" : ""));
        } catch (SdkException | UncheckedIOException e) {
            throw lost(e, Duration.ofNanos(System.nanoTime() - started));
        }
    }

    RuntimeException lost(Exception failure, Duration waited) {
        List<Throwable> causes = Throwables.getCausalChain(failure);
        Throwable root = causes.get(causes.size() - 1);
        if (causes.stream()
                .anyMatch(cause -> cause instanceof CertificateException
                        || String.valueOf(cause.getMessage()).contains("Wrong HTTPS hostname"))) {
            return refusal("the server's certificate is not trusted (" + root.getMessage()
                    + "); name its authority in ca-file, and the server as its certificate does");
        } else if (String.valueOf(failure.getMessage()).contains("Unable to load credentials")) {
            return refusal("this host has no AWS credentials; give the access key as user, and the secret key"
                    + " as the password");
        } else if (causes.stream().noneMatch(IOException.class::isInstance)) {
            return refusal(String.valueOf(failure.getMessage()));
        }
        return new Outage(
                endpoint,
                "the S3 server does not answer: " + (root instanceof UnknownHostException ? "no host is named " : "")
                        + root.getMessage(),
                waited);
    }

    String shown(String key) {
        return endpoint.name() + ":" + key;
    }

    @Override
    public synchronized void close() {
        if (client != null) {
            client.close();
            client = null;
        }
    }

    private synchronized S3Client client() throws IOException {
        if (client != null) {
            return client;
        }
        UrlConnectionHttpClient.Builder http = UrlConnectionHttpClient.builder()
                .connectionTimeout(PATIENCE.dividedBy(6))
                .socketTimeout(PATIENCE);
        Optional<String> authorities = endpoint.options().get(Addressed.CA_FILE);
        if (authorities.isPresent()) {
            TrustManager[] trusted = trusting(host.find("ca-file", authorities.get()));
            http.tlsTrustManagersProvider(() -> trusted);
        }
        // Many other servers refuse the checksums that follow a body. Each part has its MD5 instead.
        S3ClientBuilder builder = S3Client.builder()
                .httpClientBuilder(http)
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED);
        endpoint.options()
                .get(S3.ENDPOINT)
                .ifPresent(url -> builder.endpointOverride(URI.create(url))
                        .forcePathStyle(true)
                        .region(Region.US_EAST_1));
        endpoint.options().get(S3.REGION).map(Region::of).ifPresent(builder::region);
        if (endpoint.user() != null) {
            builder.credentialsProvider(StaticCredentialsProvider.create(
                    AwsBasicCredentials.create(endpoint.user(), Strings.nullToEmpty(host.password(endpoint)))));
        }
        client = builder.build();
        return client;
    }

    private TrustManager[] trusting(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate authority : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry(Integer.toString(store.size()), authority);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            return trust.getTrustManagers();
        } catch (GeneralSecurityException e) {
            throw refusal("its ca-file holds no certificate as PEM");
        }
    }

    private SessionException refusal(String cause) {
        return new SessionException(endpoint.place() + ": cannot use " + endpoint.name() + ": " + cause);
    }
}
