package dev.pawl.connectors.s3;

import com.google.common.io.ByteSource;
import com.google.common.io.MoreFiles;
import dev.pawl.spi.Background;
import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.location.FileStamp;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.CompleteMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.CreateMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.Part;
import software.amazon.awssdk.services.s3.model.UploadPartResponse;
import software.amazon.awssdk.utils.FunctionalUtils;
import software.amazon.awssdk.utils.Md5Utils;

/**
 * A multipart upload, which nobody sees until it is completed, and which can be completed only once. Its last part is
 * the first that is not full, so that an upload that is written anew leaves out the rest of the old.
 */
record Upload(Bucket bucket, String key, String id) {
    private static final String MARK = "/.pawl-upload-";
    private static final long PART_BYTES = 32 << 20;
    private static final long COPIED_PART_BYTES = 1 << 30;
    private static final int MOST_PARTS = 10_000;
    private static final int THREADS = 4;

    static Upload start(Bucket bucket, String key, Consumer<CreateMultipartUploadRequest.Builder> details)
            throws IOException {
        return new Upload(
                bucket,
                key,
                bucket.call(
                                key,
                                s3 -> s3.createMultipartUpload(request ->
                                        request.bucket(bucket.name()).key(key).applyMutation(details)))
                        .uploadId());
    }

    /** Empty for the name of an object. */
    static Optional<Upload> named(Bucket bucket, String name) {
        int mark = name.lastIndexOf(MARK);
        return mark < 0
                ? Optional.empty()
                : Optional.of(new Upload(
                        bucket,
                        name.substring(0, mark),
                        URLDecoder.decode(name.substring(mark + MARK.length()), StandardCharsets.UTF_8)));
    }

    String name() {
        return key + MARK + URLEncoder.encode(id, StandardCharsets.UTF_8);
    }

    void write(Path file, Host host) throws IOException {
        long size = Files.size(file);
        if (size / PART_BYTES >= MOST_PARTS) {
            throw new SessionException(bucket.shown(key)
                    + " would be larger than the limit of 312 GiB; compress it, or write several files");
        }
        ExecutorService threads = Background.threads("s3-upload", THREADS);
        try {
            List<Future<UploadPartResponse>> parts = IntStream.rangeClosed(1, (int) (size / PART_BYTES) + 1)
                    .mapToObj(number -> threads.submit(() -> Outage.rideOut(host, () -> {
                        host.checkStop();
                        return writePart(
                                MoreFiles.asByteSource(file).slice((number - 1) * PART_BYTES, PART_BYTES), number);
                    })))
                    .toList();
            for (Future<UploadPartResponse> part : parts) {
                Background.await(part);
            }
        } finally {
            threads.shutdownNow();
        }
    }

    /** Fills it with another object, and completes it unless an object has its name. */
    void copy(String from, HeadObjectResponse version) throws IOException {
        List<CompletedPart> parts = new ArrayList<>();
        long size = version.contentLength();
        for (long start = 0; start < size || parts.isEmpty(); start += COPIED_PART_BYTES) {
            String range = size <= COPIED_PART_BYTES
                    ? null
                    : "bytes=" + start + "-" + (Math.min(start + COPIED_PART_BYTES, size) - 1);
            int number = parts.size() + 1;
            String tag = size == 0
                    ? writePart(ByteSource.empty(), number).eTag()
                    : bucket.call(
                                    from,
                                    s3 -> s3.uploadPartCopy(request -> request.sourceBucket(bucket.name())
                                            .sourceKey(from)
                                            .copySourceRange(range)
                                            .destinationBucket(bucket.name())
                                            .destinationKey(key)
                                            .uploadId(id)
                                            .partNumber(number)))
                            .copyPartResult()
                            .eTag();
            parts.add(CompletedPart.builder().partNumber(number).eTag(tag).build());
        }
        complete(parts, request -> request.ifNoneMatch("*"));
    }

    /** Empty once it has been completed or given up. */
    Optional<FileStamp> stamp() throws IOException {
        List<Part> parts = parts();
        return parts.isEmpty()
                ? Optional.empty()
                : Optional.of(new FileStamp(parts.stream().mapToLong(Part::size).sum(), 0, ""));
    }

    void complete(Consumer<CompleteMultipartUploadRequest.Builder> condition) throws IOException {
        List<Part> parts = parts();
        if (parts.isEmpty()) {
            throw new NoSuchFileException(bucket.shown(name()));
        }
        complete(
                parts.stream()
                        .map(part -> CompletedPart.builder()
                                .partNumber(part.partNumber())
                                .eTag(part.eTag())
                                .build())
                        .toList(),
                condition);
    }

    void abort() throws IOException {
        bucket.call(
                key,
                s3 -> s3.abortMultipartUpload(
                        request -> request.bucket(bucket.name()).key(key).uploadId(id)));
    }

    private void complete(List<CompletedPart> parts, Consumer<CompleteMultipartUploadRequest.Builder> condition)
            throws IOException {
        bucket.call(
                key,
                s3 -> s3.completeMultipartUpload(request -> request.bucket(bucket.name())
                        .key(key)
                        .uploadId(id)
                        .multipartUpload(upload -> upload.parts(parts))
                        .applyMutation(condition)));
    }

    private List<Part> parts() throws IOException {
        try {
            List<Part> all = bucket
                    .call(
                            key,
                            s3 -> s3
                                    .listPartsPaginator(request -> request.bucket(bucket.name())
                                            .key(key)
                                            .uploadId(id))
                                    .parts()
                                    .stream()
                                    .collect(
                                            Collectors.groupingBy(Part::partNumber, TreeMap::new, Collectors.toList())))
                    .values()
                    .stream()
                    .map(this::latest)
                    .toList();
            return all.subList(0, (int) Math.min(
                    all.size(),
                    all.stream().takeWhile(part -> part.size() == PART_BYTES).count() + 1));
        } catch (NoSuchFileException gone) {
            return List.of();
        }
    }

    /** Some servers keep every version of a part that was written twice, and list them in no order. */
    private Part latest(List<Part> versions) {
        String written = bucket.writtenTags().get(id + "#" + versions.get(0).partNumber());
        return versions.stream()
                .filter(part -> bare(part.eTag()).equals(written))
                .findFirst()
                .orElse(versions.get(0));
    }

    private static String bare(String tag) {
        return tag.replace("\"", "");
    }

    private UploadPartResponse writePart(ByteSource bytes, int number) throws IOException {
        long size = bytes.size();
        String digest;
        try (InputStream in = bytes.openStream()) {
            digest = Md5Utils.md5AsBase64(in);
        }
        RequestBody body = RequestBody.fromContentProvider(
                () -> FunctionalUtils.invokeSafely(bytes::openBufferedStream), size, "application/octet-stream");
        UploadPartResponse written = bucket.call(
                key,
                s3 -> s3.uploadPart(
                        request -> request.bucket(bucket.name())
                                .key(key)
                                .uploadId(id)
                                .partNumber(number)
                                .contentMD5(digest),
                        body));
        bucket.writtenTags().put(id + "#" + number, bare(written.eTag()));
        return written;
    }
}
