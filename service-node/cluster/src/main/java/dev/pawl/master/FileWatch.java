package dev.pawl.master;

import dev.pawl.access.FileErrors;
import dev.pawl.access.OutOfReach;
import dev.pawl.access.UserPath;
import dev.pawl.engine.Engine;
import dev.pawl.engine.TaskKey;
import dev.pawl.spi.location.Stillness;
import dev.pawl.wire.Wait;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemLoopException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Looks for the files that tasks wait for, and deletes those that the journal has seen. */
final class FileWatch implements Loop.Duty {
    private static final long PERIOD_MILLIS = 250;
    /** So that looking takes a small share of the time, however many wait. */
    private static final int REST_FOR_EACH_MILLI = 10;

    private record Question(TaskKey task, Wait awaited, UserPath path) {}

    private record Answer(Question question, Finding finding) {}

    private record Finding(List<String> files, String error) {}

    private final Loop loop;
    private final Engine engine;
    private final MasterEnvironment environment;
    private final Map<TaskKey, Stillness> looks = new HashMap<>();
    private long next;
    private boolean busy;

    FileWatch(Loop loop, Engine engine, MasterEnvironment environment) {
        this.loop = loop;
        this.engine = engine;
        this.environment = environment;
    }

    @Override
    public void tick() {
        if (!busy && environment.steadyMillis() >= next && !engine.fileWaits().isEmpty()) {
            busy = true;
            loop.release(this::look);
        }
    }

    private void look() {
        List<Question> waits = engine.fileWaits().entrySet().stream()
                .map(each ->
                        new Question(each.getKey(), each.getValue(), engine.pathOf(each.getKey(), each.getValue())))
                .toList();
        long began = environment.steadyMillis();
        loop.offLoop("look for files", () -> answers(waits), found -> {
            List<Answer> answers = found.orElse(List.of());
            answers.forEach(answer -> engine.fileAnswered(
                    answer.question().task(),
                    answer.question().awaited(),
                    answer.finding().files(),
                    answer.finding().error()));
            long now = environment.steadyMillis();
            next = answers.isEmpty()
                    ? now + Math.min(20 * PERIOD_MILLIS, Math.max(PERIOD_MILLIS, (now - began) * REST_FOR_EACH_MILLI))
                    : now;
            busy = false;
        });
    }

    private List<Answer> answers(List<Question> waits) {
        Map<UserPath, Optional<Finding>> seen = new HashMap<>();
        List<Answer> answers = new ArrayList<>();
        looks.keySet().retainAll(waits.stream().map(Question::task).collect(Collectors.toSet()));
        for (Question question : waits) {
            Optional<Finding> finding = question.awaited().hasFileToDelete()
                    ? Optional.of(new Finding(List.of(), delete(question)))
                    : seen.computeIfAbsent(question.path(), this::find);
            finding.filter(found -> isSettled(question, found))
                    .ifPresent(found -> answers.add(new Answer(question, found)));
        }
        return answers;
    }

    private boolean isSettled(Question question, Finding found) {
        if (question.awaited().getStableMillis() == 0 || found.files().isEmpty()) {
            return true;
        }
        try {
            return looks.computeIfAbsent(question.task(), task -> new Stillness())
                    .hasLasted(
                            question.awaited().getStableMillis(),
                            environment.stamps(question.path(), found.files()),
                            environment.steadyMillis());
        } catch (IOException goneAgain) {
            return false;
        }
    }

    /** Empty while the wait goes on. */
    private Optional<Finding> find(UserPath pattern) {
        try {
            List<String> files = environment.matching(pattern, Engine.MOST_FILES_TO_DELETE + 1);
            return files.isEmpty() ? Optional.empty() : Optional.of(new Finding(files, ""));
        } catch (IllegalArgumentException | OutOfReach e) {
            return Optional.of(new Finding(List.of(), String.valueOf(e.getMessage())));
        } catch (AccessDeniedException | FileSystemLoopException e) {
            return Optional.of(
                    new Finding(List.of(), pattern.path() + " cannot be searched for: " + FileErrors.describe(e)));
        } catch (IOException e) {
            // A file that is renamed while its directory is listed does this, as does storage that is away.
            return Optional.empty();
        }
    }

    /** Gives the error, if any. A record of release 0.1.0 lists no matches, and names its one file. */
    private String delete(Question question) {
        Wait wait = question.awaited();
        for (String file : wait.getMatchesCount() == 0 ? List.of(wait.getFileToDelete()) : wait.getMatchesList()) {
            try {
                environment.delete(question.path().at(file));
            } catch (IOException e) {
                return file + " has appeared, but cannot be deleted: " + FileErrors.describe(e);
            } catch (OutOfReach e) {
                return e.getMessage();
            }
        }
        return "";
    }
}
