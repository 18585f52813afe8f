package dev.pawl.connectors.s3;

import com.google.common.base.Strings;
import com.google.common.hash.Hashing;
import dev.pawl.spi.Host;
import dev.pawl.spi.location.Download;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.location.Glob;
import dev.pawl.spi.rows.Moments;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A path is an object's key. A file is staged as an {@link Upload}. */
record S3Tree(Bucket bucket, Host host) implements FileTree {
    /** Says of an archived object which one it was, so that a copy that was made before a crash is not made again. */
    private static final String ORIGIN = "pawl-archived";

    @Override
    public String resolve(String written) {
        return Path.of("/", written.replaceFirst("^s3://" + Pattern.quote(bucket.name()) + "/", ""))
                .normalize()
                .toString()
                .substring(1);
    }

    @Override
    public List<String> list(String pattern, int most) throws IOException {
        if (stamp(pattern).isPresent()) {
            return List.of(pattern);
        }
        // A plain name is listed too: only a listing tells a missing bucket from a missing object.
        Glob glob = Glob.of(pattern);
        Predicate<String> matches = glob.below().isEmpty() ? pattern::equals : glob.matcher();
        List<String> found = new ArrayList<>();
        String token = null;
        do {
            host.checkStop();
            String from = token;
            ListObjectsV2Response page = bucket.call(
                    pattern,
                    s3 -> s3.listObjectsV2(request -> request.bucket(bucket.name())
                            .prefix(glob.prefix())
                            .delimiter(glob.depth() == 1 ? "/" : null)
                            .continuationToken(from)));
            page.contents().stream().map(S3Object::key).filter(matches).forEach(found::add);
            token = page.nextContinuationToken();
        } while (!Strings.isNullOrEmpty(token)
                && found.size() < most
                && !glob.below().isEmpty());
        return found.stream().sorted().toList();
    }

    @Override
    public Optional<FileStamp> stamp(String path) throws IOException {
        Optional<Upload> staged = Upload.named(bucket, path);
        return staged.isPresent()
                ? staged.get().stamp()
                : head(path)
                        .map(object -> new FileStamp(
                                object.contentLength(), Moments.micros(object.lastModified()), object.eTag()));
    }

    @Override
    public InputStream read(String path) throws IOException {
        ResponseInputStream<GetObjectResponse> bytes = bucket.call(
                path,
                s3 -> s3.getObject(request -> request.bucket(bucket.name()).key(path)));
        return new Download(bytes, failure -> bucket.lost(failure, Duration.ZERO), bytes::abort);
    }

    @Override
    public String stagingName(String path, String unique) throws IOException {
        return Upload.start(bucket, path, request -> {}).name();
    }

    @Override
    public void stage(String staged, String path, Content content) throws IOException {
        Path local = Files.createFile(host.scratchFile());
        try {
            content.writeTo(local);
            upload(staged).write(local, host);
        } finally {
            Files.deleteIfExists(local);
        }
    }

    @Override
    public void publish(String staged, String path) throws IOException {
        upload(staged).complete(request -> {});
    }

    /** It also looks first, for the servers that ignore a condition. */
    @Override
    public boolean publishIf(String staged, String path, Optional<FileStamp> seen) throws IOException {
        try {
            boolean unchanged = stamp(path).equals(seen);
            if (unchanged) {
                upload(staged)
                        .complete(request -> request.ifMatch(
                                        seen.map(FileStamp::tag).orElse(null))
                                .ifNoneMatch(seen.isEmpty() ? "*" : null));
            }
            return unchanged;
        } catch (Bucket.Changed meanwhile) {
            return false;
        }
    }

    @Override
    public boolean readsStaged() {
        return false;
    }

    @Override
    public void remove(String path) throws IOException {
        Optional<Upload> staged = Upload.named(bucket, path);
        try {
            if (staged.isPresent()) {
                staged.get().abort();
            } else {
                bucket.call(
                        path,
                        s3 -> s3.deleteObject(
                                request -> request.bucket(bucket.name()).key(path)));
            }
        } catch (NoSuchFileException gone) {
            return;
        }
    }

    @Override
    public String archive(String path, String directory, String unique) throws IOException {
        HeadObjectResponse version = head(path).orElseThrow(() -> new NoSuchFileException(bucket.shown(path)));
        String origin = Hashing.sha256()
                .hashString(unique + path + version.eTag() + version.lastModified(), StandardCharsets.UTF_8)
                .toString();
        String name = resolve(directory + "/" + path.substring(path.lastIndexOf('/') + 1));
        for (int number = 0; ; number++) {
            String archived = number == 0 ? name : name + "." + number;
            Optional<HeadObjectResponse> there = head(archived);
            if (there.isEmpty()) {
                Map<String, String> metadata = new HashMap<>(version.metadata());
                metadata.put(ORIGIN, origin);
                Upload.start(
                                bucket,
                                archived,
                                request -> request.metadata(metadata)
                                        .contentType(version.contentType())
                                        .contentEncoding(version.contentEncoding()))
                        .copy(path, version);
            }
            if (there.isEmpty()
                    || there.get().metadata().entrySet().stream()
                            .anyMatch(each -> each.getKey().equalsIgnoreCase(ORIGIN)
                                    && each.getValue().equals(origin))) {
                if (!head(path)
                        .map(HeadObjectResponse::eTag)
                        .orElse(version.eTag())
                        .equals(version.eTag())) {
                    throw new Bucket.Changed(bucket.shown(path));
                }
                remove(path);
                return archived;
            }
        }
    }

    @Override
    public void close() {
        bucket.close();
    }

    private Upload upload(String staged) {
        return Upload.named(bucket, staged).orElseThrow();
    }

    /** Some servers answer for a directory too, with no tag. */
    private Optional<HeadObjectResponse> head(String key) throws IOException {
        try {
            return key.isEmpty()
                    ? Optional.empty()
                    : Optional.of(bucket.call(
                                    key,
                                    s3 -> s3.headObject(request ->
                                            request.bucket(bucket.name()).key(key))))
                            .filter(object -> object.eTag() != null);
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        }
    }
}
