package dev.pawl.session.source;

import dev.pawl.definition.FileRules;
import dev.pawl.definition.Source;
import dev.pawl.expression.Template;
import dev.pawl.session.context.Context;
import dev.pawl.session.rows.SessionException;
import dev.pawl.wire.FileVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.PatternSyntaxException;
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
        }
        Path path = context.path(source.path());
        List<Path> files = source.list() ? listed(context, source, path) : matching(path);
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
                    files.add(Stream.of(context.workDirectory().resolve(name), list.resolveSibling(name))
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

    /** As in a shell, a pattern matches no hidden file: those are how files that are still being written are named. */
    private static List<Path> matching(Path pattern) throws IOException {
        if (Files.isRegularFile(pattern)) {
            return List.of(pattern);
        }
        Path base = pattern;
        while (base.getParent() != null && !Files.isDirectory(base)) {
            base = base.getParent();
        }
        Path root = base;
        String glob = root.relativize(pattern).toString();
        if (!glob.matches("(?s).*[*?\\[{].*")) {
            return List.of();
        }
        int depth = glob.contains("**")
                ? Integer.MAX_VALUE
                : root.relativize(pattern).getNameCount();
        try (Stream<Path> walk = Files.walk(root, depth, FileVisitOption.FOLLOW_LINKS)) {
            // Java's ** stands for at least one directory; a shell's also for none.
            PathMatcher deep = root.getFileSystem().getPathMatcher("glob:" + glob);
            PathMatcher flat = root.getFileSystem().getPathMatcher("glob:" + glob.replace("**/", ""));
            return walk.map(root::relativize)
                    .filter(file -> deep.matches(file) || flat.matches(file))
                    .filter(file -> !("/" + file).contains("/."))
                    .map(root::resolve)
                    .filter(Files::isRegularFile)
                    .limit(MAX_FILES + 1)
                    .sorted()
                    .toList();
        } catch (PatternSyntaxException e) {
            throw new SessionException(pattern + " is not a file or a pattern: " + e.getDescription());
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }
}
