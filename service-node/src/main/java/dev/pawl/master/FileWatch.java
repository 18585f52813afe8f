package dev.pawl.master;

import dev.pawl.engine.Engine;
import dev.pawl.engine.TaskKey;
import dev.pawl.wire.Wait;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Looks for the files that tasks wait for, and deletes those that the journal has seen. */
final class FileWatch implements Loop.Duty {
    private static final long PERIOD_MILLIS = 250;
    /** So that looking takes a small share of the time, however many wait. */
    private static final int REST_FOR_EACH_MILLI = 10;

    private record Answer(TaskKey task, Wait question, String error) {}

    private final Loop loop;
    private final Engine engine;
    private final Outside outside;
    private long next;
    private boolean busy;

    FileWatch(Loop loop, Engine engine, Outside outside) {
        this.loop = loop;
        this.engine = engine;
        this.outside = outside;
    }

    @Override
    public void tick() {
        if (!busy && outside.steadyMillis() >= next && !engine.fileWaits().isEmpty()) {
            busy = true;
            loop.release(this::look);
        }
    }

    private void look() {
        Map<TaskKey, Wait> waits = new LinkedHashMap<>(engine.fileWaits());
        long began = outside.steadyMillis();
        loop.offLoop("look for files", () -> answers(waits), found -> {
            List<Answer> answers = found.orElse(List.of());
            answers.forEach(answer -> engine.fileAnswered(answer.task(), answer.question(), answer.error()));
            long now = outside.steadyMillis();
            next = answers.isEmpty()
                    ? now + Math.min(20 * PERIOD_MILLIS, Math.max(PERIOD_MILLIS, (now - began) * REST_FOR_EACH_MILLI))
                    : now;
            busy = false;
        });
    }

    private List<Answer> answers(Map<TaskKey, Wait> waits) {
        Map<String, Boolean> seen = new HashMap<>();
        List<Answer> answers = new ArrayList<>();
        waits.forEach((task, wait) -> {
            if (wait.hasFileToDelete()) {
                answers.add(new Answer(task, wait, delete(wait.getFileToDelete())));
            } else if (seen.computeIfAbsent(wait.getFile(), outside::exists)) {
                answers.add(new Answer(task, wait, ""));
            }
        });
        return answers;
    }

    private String delete(String file) {
        try {
            outside.delete(file);
            return "";
        } catch (IOException e) {
            return file + " has appeared, but cannot be deleted: " + e;
        }
    }
}
