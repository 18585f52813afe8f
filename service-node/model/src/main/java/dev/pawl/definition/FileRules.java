package dev.pawl.definition;

import dev.pawl.spi.Key;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.format.Wrapper;
import dev.pawl.spi.registry.Connectors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds what the path or the keys of a file ask for, and Pawl would not do. Validation applies these rules to a path as
 * it is written, and a session applies them again once parameters and wildcards have their values.
 */
public record FileRules(Connectors connectors) {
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
            "a spreadsheet=xlsb xls ods",
            "HTML=html htm",
            "YAML=yaml yml",
            "PGP armour=asc",
            "a document=pdf doc docx",
            "a database=db sqlite sqlite3 duckdb mdb accdb dbf",
            "a binary table=avro orc arrow feather sas7bdat pq parq",
            "GeoJSON=geojson");

    private static final Wrapping.Pgp NO_KEY = new Wrapping.Pgp(null, null, PasswordSource.NONE);
    private static final Set<String> PLAIN = Set.of("csv", "tsv", "txt", "dat");

    /** For any path: of a file, a list of files or a directory. */
    public static Optional<String> ofPlace(String path) {
        if (REMOTE.matcher(path).matches()) {
            return Optional.of(
                    path + " is not a path on this node; for a file on a server, give its path there and a connection");
        }
        return OF_A_SHELL.matcher(path).matches()
                ? Optional.of(path + " starts with a home directory or a drive, which Pawl does not look up; give the"
                        + " path from / or from the work directory")
                : Optional.empty();
    }

    /** For a source's file, whose name may share its layout with files of other formats. */
    public Optional<String> ofName(String path, FileName name, Layout layout) {
        return ofExtensions(path, name, layout, false);
    }

    public List<String> ofSource(String path, Source.File source) {
        Layout layout = source.layout();
        FileName name = source.wrapping().nameOf(path);
        List<String> faults = new ArrayList<>();
        Wrapping.Pgp pgp = source.wrapping().pgp();
        if (name.wrappers().contains(Wrapper.PGP) && (pgp == null || pgp.equals(NO_KEY))) {
            faults.add(path + " is encrypted by its name; give the private key, as in pgp: {key-file: FILE}");
        }
        if (source.wrapping().entry() != null
                && !name.isOpen()
                && !name.wrappers().contains(Wrapper.ZIP)) {
            faults.add("entry chooses the files in a zip, and " + path + " is none; remove it");
        }
        ofPlace(path).or(() -> ofExtensions(path, name, layout, false)).ifPresent(faults::add);
        faults.addAll(ofKeys(path, layout, false));
        return faults;
    }

    /** @param path of one file; of a target with a file for each name, * as long as that name is not known */
    public List<String> ofTarget(String path, Target.File target) {
        Layout layout = target.layout();
        List<String> faults = new ArrayList<>();
        FileName name = target.wrapping().nameOf(path);
        ofPlace(path).or(() -> ofExtensions(path, name, layout, true)).ifPresent(faults::add);
        Format format = connectors.format(name, layout);
        if (target.fileNameColumn() == null && (path.endsWith("/") || path.contains("*"))) {
            faults.add(path
                    + " is a directory or a pattern, and a target is one file; give its name, or set file-name-column");
        }
        Wrapping.Pgp pgp = target.wrapping().pgp();
        if (name.wrappers().contains(Wrapper.PGP) && (pgp == null || pgp.equals(NO_KEY))) {
            faults.add(path + " is encrypted by its name; give its reader's public key, as in pgp: {key-file: FILE}");
        }
        if (target.append() && (pgp != null || !target.lines().isEmpty() || !format.appends())) {
            faults.add("rows cannot be appended to a file "
                    + (pgp != null
                            ? "with pgp"
                            : format.appends() ? "with first-lines or last-lines" : "in " + format.title())
                    + "; remove append");
        }
        if (!target.lines().isEmpty() && !format.writesFrames()) {
            faults.add(format.title() + " has no place for first-lines or last-lines; remove them");
        }
        faults.addAll(ofKeys(path, layout, true));
        return faults;
    }

    /** The last extension that means anything counts, as in {@code a.csv.pgp.part}. */
    private Optional<String> ofExtensions(String path, FileName name, Layout layout, boolean written) {
        if (name.isOpen() || connectors.namedFormat(name).isPresent()) {
            return Optional.empty();
        }
        Map<String, String> foreign = new HashMap<>(FOREIGN);
        connectors.formats().stream()
                .filter(each -> !each.isDefault())
                .forEach(each -> each.extensions().forEach(extension -> foreign.put(extension, each.title())));
        Format format = connectors.format(name, layout);
        List<String> known = name.extensions().stream()
                .filter(each -> PLAIN.contains(each) || WRAPPED.containsKey(each) || foreign.containsKey(each))
                .toList();
        String last = known.isEmpty() ? "" : known.get(known.size() - 1);
        boolean namesCodec = format.isCompressedInside() && !Collections.disjoint(known, format.extensions());
        // A source's first bytes show what it is, so its format may overrule its name.
        boolean overruled = layout.format() != null && (!written || namesCodec && !last.matches("pgp|gpg"));
        if (WRAPPED.containsKey(last) && !overruled) {
            return Optional.of(("%s is %s by its name, and Pawl %s only plain files and those that end in .gz, .bz2,"
                            + " .zst, .zip or .pgp; %s")
                    .formatted(
                            path,
                            WRAPPED.get(last),
                            written ? "writes" : "reads",
                            written
                                    ? "write a plain file, and pack or encrypt it with a command task"
                                    : "unpack or decrypt it with a command task first"));
        }

        return foreign.containsKey(last) && layout.format() == null
                ? Optional.of(("%s is %s by its name, and would be %s as %s; end the name in one of .%s, or set"
                                + " format to say what it holds")
                        .formatted(
                                path,
                                foreign.get(last),
                                written ? "written" : "read",
                                format.title(),
                                connectors.formats().stream()
                                        .flatMap(each -> each.extensions().stream())
                                        .collect(Collectors.joining(" ."))))
                : Optional.empty();
    }

    private List<String> ofKeys(String path, Layout layout, boolean written) {
        FileName name = new FileName(path);
        boolean isZipOfAny = !written
                && name.wrappers().contains(Wrapper.ZIP)
                && connectors.namedFormat(name).isEmpty();
        if (layout.format() == null && (name.isOpen() || isZipOfAny)) {
            return List.of();
        }
        Format format = connectors.format(name, layout);
        List<String> faults = new ArrayList<>();
        for (Key<?> key : connectors.fileKeys()) {
            if (layout.options().asks(key) && !takes(format, key, written)) {
                boolean otherDoes = layout.format() == null
                        && connectors.formats().stream().anyMatch(other -> takes(other, key, written));
                faults.add("%s has no effect on a %s %s; remove it%s"
                        .formatted(
                                key.name(),
                                format.name(),
                                written ? "target" : "source",
                                otherDoes ? ", or set format" : ""));
            }
        }
        for (Format other :
                layout.format() == null && connectors.namedFormat(name).isEmpty()
                        ? connectors.formats()
                        : List.<Format>of()) {
            other.columnKeys().stream()
                    .filter(key -> !format.columnKeys().contains(key)
                            && layout.columns().stream()
                                    .anyMatch(column -> column.options().asks(key)))
                    .forEach(key -> faults.add("the columns have a %s, but the file is taken for %s; set format: %s"
                            .formatted(key.name(), format.title(), other.name())));
        }
        faults.addAll(ofFormat(path, format, layout, written));
        return faults;
    }

    /** What is wrong whichever other formats the source's files have. */
    public List<String> ofFormat(String path, Format format, Layout layout, boolean written) {
        List<String> faults = new ArrayList<>();
        if (layout.kind() != null && !format.readsKinds()) {
            faults.add(format.title() + " has one kind of record; remove records");
        }
        faults.addAll(format.faults(path, layout, written));
        return faults;
    }

    private static boolean takes(Format format, Key<?> key, boolean written) {
        return written
                ? format.targetKeys().contains(key)
                : format.sourceKeys().contains(key) || StyleKeys.ALL.contains(key);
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
