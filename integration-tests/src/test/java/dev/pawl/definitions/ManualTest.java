package dev.pawl.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import dev.pawl.harness.TestDatabase;
import dev.pawl.harness.Walkthrough;
import dev.pawl.storage.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManualTest {
    private static final Pattern LINK = Pattern.compile("]\\(([\\w./-]*)(?:#([^)]+))?\\)");

    @TempDir
    Path directory;

    @Test
    void commandsOfTheReadmeWork() throws IOException {
        Files.createSymbolicLink(directory.resolve("deploy"), Command.CHECKOUT.resolve("deploy"));

        Walkthrough.follow(
                Command.CHECKOUT.resolve("README.md"),
                script -> Command.of("bash", "-c", script).in(directory));

        assertThat(TestDatabase.sqlite(directory.resolve("first/dwh.db")).rows("SELECT * FROM parts"))
                .containsExactly("1|bolt", "2|nut");
    }

    @Test
    void commandsOfTheTutorialPrintWhatItShows() throws IOException {
        Walkthrough.follow(
                Command.CHECKOUT.resolve("docs/tutorial.md"),
                script -> Command.of("bash", "-c", script)
                        .in(directory)
                        .env("PATH", Command.PAWL.getParent() + ":" + System.getenv("PATH")));
    }

    @Test
    void everyLinkLeadsToAFileAndItsHeading() throws IOException {
        List<Path> pages = new ArrayList<>(DurableFiles.list(Command.CHECKOUT.resolve("docs")));
        pages.addAll(DurableFiles.list(Command.CHECKOUT));
        pages.removeIf(page -> !page.toString().endsWith(".md"));
        List<String> broken = new ArrayList<>();
        for (Path page : pages) {
            for (MatchResult link :
                    LINK.matcher(Files.readString(page)).results().toList()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                if (!Files.exists(target)
                        || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
                    broken.add(page.getFileName() + ": " + link.group());
                }
            }
        }
        assertThat(pages).hasSizeGreaterThan(30);
        assertThat(broken).isEmpty();
    }

    private static List<String> anchors(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.matches("#+ .*"))
                .map(line -> line.replaceFirst("#+ ", "")
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }
}
