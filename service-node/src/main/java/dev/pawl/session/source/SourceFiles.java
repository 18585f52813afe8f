package dev.pawl.session.source;

import dev.pawl.definition.FilePattern;
import dev.pawl.definition.FileRules;
import dev.pawl.definition.Source;
import dev.pawl.expression.Template;
import dev.pawl.session.context.Context;
import dev.pawl.session.rows.SessionException;
import dev.pawl.wire.FileVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Finds the files that a source names. */
public final class SourceFiles {
    public static final int MAX_FILES = 100_000;

    private SourceFiles() {}

    /** In the order of their names, or of the list. */
    public static List<Path> find(Context context, Source.File source) throws IOException {
        for (Template place : Stream.of(source.path(), source.archive())
                .filter(Objects::nonNull)
                .toList()) {
            FileRules.ofPlace(place.render(context.values())).ifPresent(fault -> {
                throw new SessionException(source.place() + ": " + fault);
            });
            // An archive that is out of reach must be refused before anything is loaded.
            context.path(place);
        }
        Path path = context.path(source.path());
        if (Files.isDirectory(path)) {
            throw new SessionException("%s: %s is a directory; name a file, or a pattern such as %2$s/*.csv"
                    .formatted(source.place(), path));
        }
        List<Path> files = source.list() ? listed(context, source, path) : matching(path);
        // An earlier task may have written any value of the run into a list.
        boolean confined = source.list() ? context.values().hasConfined() : context.isConfined(source.path());
        files.forEach(file -> context.reach().check(source.list() ? file : path, file, confined));
        if (files.isEmpty() && !source.allowEmpty()) {
            throw new SessionException("%s: source %s finds no file %s %s; if that is normal, set allow-empty: true"
                    .formatted(source.place(), source.name(), source.list() ? "in" : "at", path));
        }
        if (files.size() > MAX_FILES) {
            throw new SessionException(path + " names more than the limit of " + MAX_FILES + " files");
        }
        return files;
    }

    public static FileVersion version(Path file) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
        return FileVersion.newBuilder()
                .setPath(file.toString())
                .setSize(attributes.size())
                .setModifiedMicros(attributes.lastModifiedTime().to(TimeUnit.MICROSECONDS))
                .build();
    }

    /** Whether the file is still there, as it was. */
    public static boolean isCurrent(FileVersion version) throws IOException {
        try {
            return version(Path.of(version.getPath())).equals(version);
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    /** A relative path in a list starts in the work directory, or else beside the list. */
    private static List<Path> listed(Context context, Source.File source, Path list) throws IOException {
        List<Path> files = new ArrayList<>();
        if (!Files.exists(list)) {
            return files;
        }
        try (CsvRecords lines = CsvRecords.lines(
                TextInput.open(list, context.show(list), source.layout()).text(), context.show(list))) {
            while (lines.next() && files.size() <= MAX_FILES) {
                if (!lines.isBlankFrom(0)) {
                    String name = lines.text().strip();
                    Path first = context.workDirectory().resolve(name);
                    if (!Files.isRegularFile(list.resolveSibling(name))) {
                        // Or the message below would tell what is missing out of reach.
                        context.reach()
                                .check(first.normalize(), context.values().hasConfined());
                    }
                    files.add(Stream.of(first, list.resolveSibling(name))
                            .filter(Files::isRegularFile)
                            .findFirst()
                            .orElseThrow(() -> new SessionException(
                                    context.show(list) + ":" + lines.line + ": there is no file " + name))
                            .normalize());
                }
            }
        }
        return files;
    }

    private static List<Path> matching(Path pattern) throws IOException {
        try {
            return FilePattern.matching(pattern, MAX_FILES + 1);
        } catch (IllegalArgumentException e) {
            throw new SessionException(String.valueOf(e.getMessage()));
        }
    }
}
