package dev.pawl.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The commands of a page of the manual. Its {@code sh} blocks run in one shell, which ends at the first that fails.
 * The lines of a {@code text} block must be in what the block before it printed, where an ellipsis stands for any text.
 */
public final class Walkthrough {
    private static final Pattern BLOCK = Pattern.compile("(?s)```sh\n(.*?)```(?:\n```text\n(.*?)```)?");
    private static final String MARK = "the end of a block";

    private Walkthrough() {}

    /** @param shell makes the command that runs a script with bash */
    public static void follow(Path page, Function<String, Command> shell) throws IOException {
        List<MatchResult> blocks =
                BLOCK.matcher(Files.readString(page)).results().toList();
        String script = blocks.stream()
                .map(block -> block.group(1) + "echo " + MARK + "\n")
                .collect(Collectors.joining(
                        "",
                        "set -e; exec 2>&1\ntrap 'test ! -d cluster || pawl cluster down --dir cluster' EXIT\n",
                        ""));

        String[] printed = shell.apply(script)
                .within(Duration.ofMinutes(5))
                .run()
                .succeeded()
                .out()
                .split(MARK, -1);

        assertThat(blocks).isNotEmpty().hasSize(printed.length - 1);
        for (int at = 0; at < blocks.size(); at++) {
            for (String line : Objects.requireNonNullElse(blocks.get(at).group(2), "")
                    .lines()
                    .toList()) {
                assertThat(printed[at])
                        .containsPattern(
                                Stream.of(line.split("…")).map(Pattern::quote).collect(Collectors.joining(".*")));
            }
        }
    }
}
