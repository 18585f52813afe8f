package dev.pawl.session.file;

import dev.pawl.definition.FileRules;
import dev.pawl.definition.Source;
import dev.pawl.definition.Wrapping;
import dev.pawl.expression.Template;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.wrapper.Contents;
import dev.pawl.session.wrapper.PgpKeys;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.location.Glob;
import dev.pawl.spi.text.DelimitedRecords;
import dev.pawl.spi.text.TextInput;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the files that a source names. */
public final class SourceFiles {
    public static final int MAX_FILES = 100_000;

    private SourceFiles() {}

    /** In the order of their names, or of the list. */
    public static List<StoredFile> find(SessionContext context, Source.File source) throws IOException {
        FilePlace place = new FilePlace(context, source.connection());
        for (Template written : source.templates()) {
            FileRules.ofPlace(written.render(context.values())).ifPresent(fault -> {
                throw new SessionException(source.place() + ": " + fault);
            });
            // An archive that is out of reach must be refused before anything is loaded.
            place.file(written);
        }
        StoredFile named = place.file(source.path());
        String shown = place.connection().isEmpty() ? named.path() : named.name();
        if (place.tree().local(named.path()).filter(Files::isDirectory).isPresent()) {
            throw new SessionException("%s: %s is a directory; name a file, or a pattern such as %2$s/*.csv"
                    .formatted(source.place(), shown));
        }
        List<String> found =
                source.list() ? listed(source, named) : place.tree().list(named.path(), MAX_FILES + 1);
        if (found.size() > MAX_FILES) {
            throw new SessionException(shown + " names more than the limit of " + MAX_FILES + " files");
        }
        List<String> paths = source.list() ? found : withoutArchive(source, named, found);
        // An earlier task may have written any value of the run into a list.
        boolean confined = source.list() ? context.values().hasConfined() : context.isConfined(source.path());
        paths.forEach(path -> place.checkReach(source.path(), source.list() ? path : named.path(), path, confined));
        if (paths.isEmpty() && !source.allowEmpty()) {
            throw new SessionException("%s: source %s finds no file %s %s; if that is normal, set allow-empty: true"
                    .formatted(source.place(), source.name(), source.list() ? "in" : "at", shown));
        }
        if (paths.size() != 1 || !paths.get(0).equals(named.path())) {
            context.log("Source %s finds %d files %s %s"
                    .formatted(source.name(), paths.size(), source.list() ? "in" : "at", shown));
        }
        return paths.stream().map(place::file).toList();
    }

    /** The files that a pattern matches, as a user would write them. A directory that is not there is a mistake. */
    public static List<String> matching(SessionContext context, @Nullable String connection, Template pattern, int most)
            throws IOException {
        FileRules.ofPlace(pattern.render(context.values())).ifPresent(fault -> {
            throw new SessionException(fault);
        });
        FilePlace place = new FilePlace(context, connection);
        StoredFile named = place.file(pattern);
        String directory = Glob.of(named.path()).directory().replaceFirst("[^/]*$", "");
        if (place.tree().local(named.path()).filter(Files::isDirectory).isPresent()) {
            throw new SessionException("%s is a directory; name a pattern, such as %1$s/*.csv".formatted(named.name()));
        }
        if (place.tree()
                .local(directory)
                .filter(Predicate.not(Files::isDirectory))
                .isPresent()) {
            throw new SessionException("there is no directory " + directory + " to look for " + named.name() + " in");
        }
        List<String> paths = place.tree().list(named.path(), most);
        paths.forEach(path -> place.checkReach(pattern, named.path(), path, context.isConfined(pattern)));
        return paths.stream().map(place::written).toList();
    }

    /** A pattern that goes down directories would load again what this or an earlier day's run has archived. */
    private static List<String> withoutArchive(Source.File source, StoredFile pattern, List<String> found) {
        Glob glob = Glob.of(pattern.path());
        if (source.archive() == null || glob.depth() == 1) {
            return found;
        }
        String written = source.archive().text();
        int varying = written.indexOf('$');
        String start = varying > 0
                ? written.substring(0, varying)
                : source.archive().render(pattern.place().context().values()) + "/";
        String archive = pattern.place().tree().resolve(start + "x").replaceFirst("x$", "");
        if (archive.equals(glob.directory())) {
            throw new SessionException(("%s: the source's pattern would find its archived files again; archive into a"
                            + " directory of a fixed name, such as %sdone")
                    .formatted(source.place(), start));
        }
        return glob.directory().startsWith(archive)
                ? found
                : found.stream()
                        .filter(path -> !path.startsWith(archive) || path.indexOf('/', archive.length() - 1) < 0)
                        .toList();
    }

    /** A relative path in a list starts where other paths do, or else beside the list. */
    private static List<String> listed(Source.File source, StoredFile list) throws IOException {
        List<String> paths = new ArrayList<>();
        if (!list.exists()) {
            return paths;
        }
        FilePlace place = list.place();
        FileTree tree = place.tree();
        String directory = list.path().substring(0, list.path().lastIndexOf('/') + 1);
        try (Contents plain = new Contents(
                        place.context(),
                        list,
                        Wrapping.NONE,
                        new PgpKeys(place.context(), Wrapping.NONE, source.place()));
                DelimitedRecords lines = DelimitedRecords.lines(
                        TextInput.open(plain.files().get(0), source.layout()).text(), list.name())) {
            while (lines.next() && paths.size() <= MAX_FILES) {
                if (lines.isBlankFrom(0)) {
                    continue;
                }
                String name = lines.text().strip();
                String first = tree.resolve(name);
                String beside = name.startsWith("/") ? first : tree.resolve(directory + name);
                if (first.equals(beside) || tree.stamp(beside).isEmpty()) {
                    // Or the message below would tell what is missing out of reach.
                    place.checkReach(
                            source.path(),
                            first,
                            first,
                            place.context().values().hasConfined());
                }
                String found = tree.stamp(first).isPresent() ? first : beside;
                if (tree.stamp(found).isEmpty()) {
                    throw new SessionException(list.name() + ":" + lines.line + ": there is no file " + name);
                }
                paths.add(found);
            }
        }
        return paths;
    }
}
