package dev.pawl.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.ids.RunId;
import dev.pawl.storage.Logs;
import dev.pawl.storage.Storage;
import dev.pawl.v1.LogMatches;
import dev.pawl.v1.LogPage;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.SearchLogRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogReaderTest {
    private static final List<String> PIECES = List.of("a", "Bc", "\n", "\r\n", "\u00e9", "\u20ac", "\ud83d\ude00");

    private Logs logs;
    private LogReader reader;

    @BeforeEach
    void open(@TempDir Path directory) throws IOException {
        logs = Storage.create(directory, "test").logs();
        reader = new LogReader(logs);
    }

    @Test
    void pagesOfAnySizeInEitherDirectionAddUpToTheLog() throws IOException {
        Random random = new Random(1);
        for (int log = 1; log <= 200; log++) {
            String text = random.ints(random.nextInt(80), 0, PIECES.size())
                    .mapToObj(PIECES::get)
                    .collect(Collectors.joining());
            logs.append(new RunId(1), log, text);
            ReadLogRequest.Builder request =
                    ReadLogRequest.newBuilder().setRunId(1).setLogId(log).setMaxBytes(1 + random.nextInt(30));
            StringBuilder forwards = new StringBuilder();
            for (LogPage page = reader.read(request.build());
                    !page.getText().isEmpty();
                    page = reader.read(request.setOffset(page.getNextOffset()).build())) {
                forwards.append(page.getText());
            }
            StringBuilder backwards = new StringBuilder();
            request.setBackwards(true).setOffset(-1);
            for (LogPage page = reader.read(request.build());
                    !page.getText().isEmpty();
                    page = reader.read(request.setOffset(page.getOffset()).build())) {
                backwards.insert(0, page.getText());
            }
            assertThat(List.of(forwards.toString(), backwards.toString()))
                    .as("log %d", log)
                    .containsOnly(text);
        }
    }

    @Test
    void searchFindsEachLineOnceAcrossBlocksAndAnswers() throws IOException {
        Random random = new Random(2);
        List<String> lines = IntStream.range(0, 30_000)
                .mapToObj(number -> number + " " + "x".repeat(random.nextInt(60))
                        + (random.nextInt(40) == 0 ? " Error, ERROR \u00e9" : " fine"))
                .toList();
        logs.append(new RunId(1), 1, String.join("\n", lines));
        assertThat(search("eRRor"))
                .hasSizeGreaterThan(400)
                .isEqualTo(lines.stream().filter(line -> line.contains("Error")).toList());
    }

    @Test
    void searchFindsAWordThatStraddlesTwoBlocksOfOneLongLine() throws IOException {
        logs.append(new RunId(1), 1, "x".repeat((256 << 10) - 3) + "needle" + "x".repeat(1 << 20));
        assertThat(search("needle"))
                .singleElement()
                .asString()
                .contains("needle")
                .hasSizeLessThan(1000);
    }

    @Test
    void followerGetsTextThatComesLater() throws IOException {
        CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS).execute(new FutureTask<>(() -> {
            logs.append(new RunId(1), 1, "late\n");
            return null;
        }));
        assertThat(reader.read(ReadLogRequest.newBuilder()
                                .setRunId(1)
                                .setLogId(1)
                                .setWaitMillis(30_000)
                                .build())
                        .getText())
                .isEqualTo("late\n");
    }

    private List<String> search(String text) throws IOException {
        List<String> lines = new ArrayList<>();
        LogMatches found = LogMatches.getDefaultInstance();
        do {
            found = reader.search(SearchLogRequest.newBuilder()
                    .setRunId(1)
                    .setLogId(1)
                    .setText(text)
                    .setOffset(found.getNextOffset())
                    .build());
            found.getMatchesList().forEach(match -> lines.add(match.getLine()));
        } while (found.getNextOffset() < found.getSize());
        return lines;
    }
}
