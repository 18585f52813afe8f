package dev.pawl.definition;

import dev.pawl.definition.Layout.Format;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds what the path or the keys of a file ask for, and Pawl would not do. Validation applies these rules to a path as
 * it is written, and a session applies them again once parameters and wildcards have their values.
 */
public final class FileRules {
    private static final Pattern REMOTE = Pattern.compile("(?s)(\\p{Alpha}[\\w+.-]+:/|[\\w.-]+@[\\w.-]+:|\\\\\\\\).*");
    private static final Pattern OF_A_SHELL = Pattern.compile("(?s)(~[\\w.-]*/|\\p{Alpha}:\\\\).*");

    /** Extensions of files that no text can be. */
    private static final Map<String, String> WRAPPED = described(
            "encrypted=pgp gpg age enc aes p7m",
            "bzip2=bz2 bzip2 tbz2",
            "gzip=gz gzip",
            "compressed=xz lzma zst zstd lz4 lzo snappy br z",
            "an archive=zip 7z rar tar tgz");

    /** Extensions of other formats, which people also give to plain text, or to lines that their SQL makes. */
    private static final Map<String, String> FOREIGN = described(
            "a spreadsheet=xlsx xlsm xlsb xls ods",
            "XML=xml",
            "HTML=html htm",
            "YAML=yaml yml",
            "PGP armour=asc",
            "a document=pdf doc docx",
            "a database=db sqlite sqlite3 duckdb mdb accdb dbf",
            "a binary table=avro orc arrow feather sas7bdat pq parq",
            "JSON=json jsonl ndjson geojson",
            "Parquet=parquet");

    private static final Set<String> PLAIN = Set.of("csv", "tsv", "txt", "dat");

    private FileRules() {}

    /** For any path: of a file, a list of files or a directory. */
    public static Optional<String> ofPlace(String path) {
        if (REMOTE.matcher(path).matches()) {
            return Optional.of(path + " is not a path on this node, and Pawl reaches no other; give a local or mounted"
                    + " path, and move the file with a command task");
        }
        return OF_A_SHELL.matcher(path).matches()
                ? Optional.of(path + " starts with a home directory or a drive, which Pawl does not look up; give the"
                        + " path from / or from the work directory")
                : Optional.empty();
    }

    /** For a source's file, whose name may share its layout with files of other formats. */
    public static Optional<String> ofName(String path, Layout layout) {
        return ofExtensions(path, layout, false);
    }

    public static List<String> ofSource(String path, Layout layout) {
        List<String> faults = new ArrayList<>();
        ofPlace(path).or(() -> ofExtensions(path, layout, false)).ifPresent(faults::add);
        faults.addAll(ofKeys(new FileName(path), layout, false));
        return faults;
    }

    public static List<String> ofTarget(String path, Layout layout) {
        List<String> faults = new ArrayList<>();
        ofPlace(path).or(() -> ofExtensions(path, layout, true)).ifPresent(faults::add);
        FileName name = new FileName(path);
        if (path.endsWith("/") || path.contains("*")) {
            faults.add(path + " is a directory or a pattern, and a target is one file; give its name");
        } else if (name.isGzip() && name.format(layout) == Format.PARQUET) {
            faults.add(path + ": Parquet is compressed inside, and Pawl does not gzip it; leave out .gz");
        } else if (name.extension().matches("psv|tab") && layout.format() == null && layout.delimiter() == null) {
            faults.add(path + " would be written with commas; set its delimiter");
        }
        faults.addAll(ofKeys(name, layout, true));
        return faults;
    }

    /** The last extension that means anything counts, as in {@code a.csv.pgp.part}. */
    private static Optional<String> ofExtensions(String path, Layout layout, boolean written) {
        FileName name = new FileName(path);
        if (name.isOpen() || name.namedFormat().isPresent()) {
            return Optional.empty();
        }
        List<String> known = name.extensions().stream()
                .filter(each -> PLAIN.contains(each) || WRAPPED.containsKey(each) || FOREIGN.containsKey(each))
                .toList();
        String last = known.isEmpty() ? "" : known.get(known.size() - 1);
        boolean isParquet = layout.format() == Format.PARQUET && known.contains("parquet");
        // A source's first bytes show what it is, so its format may overrule its name.
        boolean overruled = layout.format() != null && (!written || isParquet && !last.matches("pgp|gpg"));
        if (WRAPPED.containsKey(last) && !overruled) {
            return Optional.of("%s is %s by its name, and Pawl %s only plain files and those that end in .gz; %s"
                    .formatted(
                            path,
                            WRAPPED.get(last),
                            written ? "writes" : "reads",
                            written
                                    ? "write a plain file, and pack or encrypt it with a command task"
                                    : "unpack or decrypt it with a command task first"));
        }
        boolean armoured = written && last.equals("asc") && known.size() > 1;
        return FOREIGN.containsKey(last) && (layout.format() == null || armoured)
                ? Optional.of(("%s is %s by its name, and would be %s as CSV; end the name in .csv, .json, .jsonl or"
                                + " .parquet%s")
                        .formatted(
                                path,
                                FOREIGN.get(last),
                                written ? "written" : "read",
                                armoured ? "" : ", or set format to say what it holds"))
                : Optional.empty();
    }

    private static List<String> ofKeys(FileName name, Layout layout, boolean written) {
        if (layout.format() == null && name.isOpen()) {
            return List.of();
        }
        Format format = name.format(layout);
        List<String> faults = new ArrayList<>();
        keysGiven(layout, written).forEach((key, formats) -> {
            if (!formats.contains(format)) {
                faults.add("%s has no effect on a %s %s; remove it%s"
                        .formatted(
                                key,
                                Names.key(format),
                                written ? "target" : "source",
                                layout.format() == null && !formats.isEmpty() ? ", or set format" : ""));
            }
        });
        if (layout.format() == null
                && name.namedFormat().isEmpty()
                && layout.columns().stream().anyMatch(column -> column.width() > 0)) {
            faults.add("the columns have widths, but the file is taken for CSV; set format: fixed");
        }
        if (layout.delimiter() != null
                && !layout.quote().isEmpty()
                && layout.delimiter().contains(layout.quote())) {
            faults.add("the delimiter holds the quote character; set another quote, or quote: none");
        }
        if (layout.widthUnit() == Layout.WidthUnit.BYTES && !hasOwnBytes(charset(layout))) {
            faults.add("in " + layout.encoding() + ", widths are counted in characters; remove width-unit");
        }
        return faults;
    }

    /** The keys that ask for something, each with the formats that do it. */
    private static Map<String, List<Format>> keysGiven(Layout layout, boolean written) {
        List<Format> lines = List.of(Format.CSV, Format.FIXED);
        List<Format> text = List.of(Format.CSV, Format.FIXED, Format.JSON);
        List<Format> linesRead = written ? List.of() : lines;
        List<Format> all = List.of(Format.values());
        record Key(String name, boolean given, List<Format> formats) {}
        Map<String, List<Format>> keys = new LinkedHashMap<>();
        Stream.of(
                        new Key("delimiter", layout.delimiter() != null, List.of(Format.CSV)),
                        new Key("quote", !layout.quote().matches("\"?"), List.of(Format.CSV)),
                        new Key("header", Boolean.TRUE.equals(layout.header()), lines),
                        new Key("null-text", layout.nullText() != null, written ? lines : text),
                        new Key("encoding", !charset(layout).equals(StandardCharsets.UTF_8), text),
                        new Key("skip-rows", Objects.requireNonNullElse(layout.skipRows(), 0) > 0, linesRead),
                        new Key("ragged", layout.ragged() != Layout.Ragged.NONE, linesRead),
                        new Key("empty-rows", layout.emptyRows() != null, linesRead),
                        new Key(
                                "trim",
                                Boolean.TRUE.equals(layout.trim()),
                                written ? List.of() : List.of(Format.FIXED)),
                        new Key("width-unit", layout.widthUnit() != null, List.of(Format.FIXED)),
                        new Key("date-format", layout.dateFormat() != null, written ? text : all),
                        new Key("decimal-separator", ",".equals(layout.decimalSeparator()), written ? lines : all),
                        new Key(
                                "thousands-separator",
                                !Objects.requireNonNullElse(layout.thousandsSeparator(), "")
                                        .isEmpty(),
                                written ? List.of() : all))
                .filter(Key::given)
                .forEach(key -> keys.put(key.name(), key.formats()));
        return keys;
    }

    /** Whether a character takes the same bytes wherever it stands, and a blank takes one. */
    private static boolean hasOwnBytes(Charset charset) {
        return charset.canEncode()
                && " ".getBytes(charset).length == 1
                && "日日".getBytes(charset).length == 2 * "日".getBytes(charset).length;
    }

    /** An encoding that does not exist has been reported already. */
    private static Charset charset(Layout layout) {
        String name = layout.encoding();
        return name != null && name.matches("\\p{Alnum}[\\w.:+-]*") && Charset.isSupported(name)
                ? Charset.forName(name)
                : StandardCharsets.UTF_8;
    }

    private static Map<String, String> described(String... groups) {
        Map<String, String> kinds = new LinkedHashMap<>();
        for (String group : groups) {
            int split = group.indexOf('=');
            Stream.of(group.substring(split + 1).split(" "))
                    .forEach(extension -> kinds.put(extension, group.substring(0, split)));
        }
        return kinds;
    }
}
