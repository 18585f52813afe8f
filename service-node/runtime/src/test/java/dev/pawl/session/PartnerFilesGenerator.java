package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.GnuPg;
import dev.pawl.harness.OpenSsh;
import dev.pawl.harness.S3Server;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sends random rows through a format, wrappers and a location, and reads them back. They must be the same rows; and cut
 * or damaged at a random byte, the file must give them still, or fail.
 */
final class PartnerFilesGenerator implements Generator<PartnerFilesGenerator.Case> {
    private static final List<String> PIECES = List.of(
            "a", "0", " ", "\n", "\r", "\t", "\"", "<", "&", "]]>", "_x0041_", "=", "ä", "😀", ",", "-", "#N/A");
    private static final String COLUMNS =
            "columns: {id: integer, n: bigint, amount: 'decimal(24,4)', day: date, at: timestamp, note: text}";

    /** @param place a connection, or empty for the node's own disk */
    record Case(String name, String place, List<String> rows, double damageAt, boolean cut) {}

    private final Workshop shop = Workshop.inThisJvm().begin();
    private final Map<String, Integer> outcomes = new TreeMap<>();

    PartnerFilesGenerator() throws IOException {}

    public static void main(String... arguments) throws Exception {
        new PartnerFilesGenerator().campaign(arguments);
    }

    @Override
    public Case make(Random random) {
        String format = pick(random, List.of("xlsx", "xml", "csv", "jsonl"));
        String packing = pick(random, List.of("", ".gz", ".bz2", ".zst", ".zip"))
                + pick(random, List.of("", "", ".pgp", ".asc"));
        List<String> rows = IntStream.range(0, 1 + random.nextInt(12))
                .mapToObj(id -> row(random, id))
                .toList();
        return new Case(
                "f." + format + (packing.isEmpty() && !format.startsWith("x") ? ".zst" : packing),
                pick(random, List.of("", "", "sftp", "s3")),
                rows,
                random.nextDouble(),
                random.nextBoolean());
    }

    @Override
    public Optional<String> fault(Case tried) throws IOException {
        shop.newDirectory();
        shop.connect("sftp", OpenSsh.shared().yaml());
        shop.connect("s3", S3Server.shared().yaml());
        shop.write(
                "a.csv",
                "id,n,amount,day,at,note\n" + "-1,0,0,2027-01-31,2027-01-31,a\n" + String.join("", tried.rows()));
        GnuPg gpg = GnuPg.shared();
        boolean encrypted = tried.name().matches(".*\\.(pgp|asc)");
        String writing =
                encrypted ? ", pgp: {key-file: %s/us.pub, sign-with: %1$s/partner.key}".formatted(gpg.home) : "";
        String reading = encrypted ? ", " + gpg.reading() : "";
        String sent = (tried.place().isEmpty() ? "" : "connection: " + tried.place() + ", ") + "file: "
                + UUID.randomUUID() + "/" + tried.name();
        try {
            shop.load(
                            "sources: {a: {file: a.csv, %s}}\ntargets: [{file: expected.csv}, {%s%s}, {file: %s%3$s}]",
                            COLUMNS, sent, writing, tried.name())
                    .succeeds();
            readBack(sent + reading).succeeds();
            assertThat(shop.read("o.csv")).isEqualTo(shop.read("expected.csv"));
            byte[] bytes = Files.readAllBytes(shop.directory.resolve(tried.name()));
            int at = (int) (tried.damageAt() * bytes.length);
            bytes[at] ^= 4;
            // Plain XML has no checksum.
            Files.write(
                    shop.directory.resolve(tried.name()),
                    tried.cut() || tried.name().endsWith("xml") ? Arrays.copyOf(bytes, at) : bytes);
            Result damaged = readBack("file: " + tried.name() + reading).run();
            assertThat(damaged.getErrorCode()).as(damaged.getError()).isLessThan(2);
            assertThat(shop.read("o.csv")).isEqualTo(shop.read("expected.csv"));
            outcomes.merge(damaged.getStatus().name(), 1, Integer::sum);
            return Optional.empty();
        } catch (AssertionError e) {
            return Optional.of(e.getMessage());
        }
    }

    @Override
    public List<Case> simpler(Case tried) {
        return tried.rows().size() < 2
                ? List.of()
                : tried.rows().stream()
                        .map(row -> new Case(tried.name(), "", List.of(row), tried.damageAt(), tried.cut()))
                        .toList();
    }

    @Override
    public String summary() {
        return "Damaged files: " + outcomes;
    }

    @Override
    public void close() throws IOException {
        shop.close();
    }

    private Workshop.Load readBack(String source) throws IOException {
        return shop.load("sources: {a: {%s, %s}}\ntargets: [{file: o.csv}]\nreject-limit: unlimited", source, COLUMNS);
    }

    private static String row(Random random, int id) {
        LocalDateTime moment = LocalDateTime.of(1850, 1, 1, 0, 0).plusSeconds(random.nextLong(8_000_000_000L));
        String note = Stream.generate(() -> pick(random, PIECES))
                .limit(1 + random.nextInt(5))
                .collect(Collectors.joining());
        return Stream.of(
                        random.nextLong() >> random.nextInt(64),
                        BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), 4)
                                .toPlainString(),
                        moment.toLocalDate(),
                        moment.plusNanos(pick(random, List.of(0L, 7_000_000L, 7000L))),
                        '"' + note.replace("\"", "\"\"") + '"')
                .map(value -> random.nextInt(6) == 0 ? "" : value.toString())
                .collect(Collectors.joining(",", id + ",", "\n"));
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
