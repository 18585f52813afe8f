package dev.pawl.spi.contract;

import static dev.pawl.spi.contract.Clauses.expect;
import static dev.pawl.spi.contract.Clauses.expectFailure;

import dev.pawl.spi.location.FileStamp;
import dev.pawl.spi.location.FileTree;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * What the files of every {@link dev.pawl.spi.location.Location} must do. A test asserts that {@link #breaches} is
 * empty.
 *
 * @param directory one that may be filled, and that need not exist yet
 */
public record LocationContract(FileTree tree, String directory) {
    /** More than servers give in one page. */
    private static final int MANY_FILES = 1100;

    public List<String> breaches() {
        Clauses clauses = new Clauses();
        clauses.check("a path has one name", () -> expect("the name", path("b.txt"), path("a/.././b.txt")));
        clauses.check("a file that is not there is no outage", this::absence);
        clauses.check("a staged file is hidden, and is published once", this::publishing);
        clauses.check("publishing can depend on the version seen", this::versions);
        clauses.check("patterns match as in a shell", this::patterns);
        clauses.check("a listing is whole and in order", this::listing);
        clauses.check("archiving replaces nothing", this::archiving);
        return clauses.breaches();
    }

    private void absence() throws IOException {
        expect("its stamp", Optional.empty(), tree.stamp(path("absent/a.txt")));
        expect("a listing", List.of(), tree.list(path("absent/*"), 10));
        expectFailure("reading", NoSuchFileException.class, () -> read("absent/a.txt"));
        tree.remove(path("absent/a.txt"));
    }

    private void publishing() throws IOException {
        String name = "publish/a b+ä%20.txt";
        put(name, "old");
        String staged = stage(name, "a first try");
        tree.stage(staged, path(name), file -> Files.writeString(file, "new"));
        expect("the listing", List.of(path(name)), tree.list(path("publish/**"), 10));
        expect("the content", "old", read(name));
        tree.publish(staged, path(name));
        expect("the content", "new", read(name));
        put(name, "newer");
        expectFailure("a second publishing", NoSuchFileException.class, () -> tree.publish(staged, path(name)));
        expect("the content", "newer", read(name));
        expect("the size", Optional.of(5L), tree.stamp(path(name)).map(FileStamp::size));
    }

    private void versions() throws IOException {
        String name = "versions/a.txt";
        expect("publishing a new file", true, tree.publishIf(stage(name, "1"), path(name), Optional.empty()));
        Optional<FileStamp> first = tree.stamp(path(name));
        expect(
                "publishing over an unexpected file",
                false,
                tree.publishIf(stage(name, "22"), path(name), Optional.empty()));
        expect("publishing over the version seen", true, tree.publishIf(stage(name, "333"), path(name), first));
        expect("publishing over a later version", false, tree.publishIf(stage(name, "4444"), path(name), first));
        expect("the content", "333", read(name));
    }

    private void patterns() throws IOException {
        for (String name : List.of("a.csv", "b.csv", "b.txt", ".hidden.csv", "deep/er/c.csv")) {
            put("patterns/" + name, name);
        }
        Map<String, String> found = Map.of(
                "*.csv",
                "a.csv b.csv",
                "b.???",
                "b.csv b.txt",
                "[a-c].{txt,dat}",
                "b.txt",
                "**/*.csv",
                "a.csv b.csv deep/er/c.csv",
                "*/*/c.csv",
                "deep/er/c.csv",
                ".hidden.csv",
                ".hidden.csv",
                "*e*",
                "");
        for (Map.Entry<String, String> each : found.entrySet()) {
            expect(
                    each.getKey(),
                    each.getValue(),
                    String.join(" ", tree.list(path("patterns/" + each.getKey()), 10))
                            .replace(path("patterns") + "/", ""));
        }
        expect("a directory's stamp", Optional.empty(), tree.stamp(path("patterns/deep")));
    }

    private void listing() throws IOException {
        List<String> paths = new ArrayList<>();
        for (int number = MANY_FILES; number > 0; number--) {
            paths.add(put("many/" + number, ""));
        }
        expect("the listing", paths.stream().sorted().toList(), tree.list(path("many/*"), MANY_FILES + 1));
    }

    private void archiving() throws IOException {
        String first = tree.archive(put("in/a.txt", "1"), path("done"), "one");
        String second = tree.archive(put("in/a.txt", "2"), path("done"), "two");
        expect("what is left", List.of(), tree.list(path("in/*"), 10));
        expect("the archive", List.of(first, second), tree.list(path("done/*"), 10));
        expect("the first file", "1", read("done/a.txt"));
    }

    private String put(String name, String content) throws IOException {
        tree.publish(stage(name, content), path(name));
        return path(name);
    }

    private String stage(String name, String content) throws IOException {
        String staged = tree.stagingName(path(name), UUID.randomUUID().toString());
        tree.stage(staged, path(name), file -> Files.writeString(file, content));
        return staged;
    }

    private String read(String name) throws IOException {
        try (InputStream in = tree.read(path(name))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private String path(String name) {
        return tree.resolve(directory + "/" + name);
    }
}
