package dev.pawl.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.storage.DurableFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A hidden file that is gone was either renamed into place, or tidied away before it could be. */
class LostStagingTest {
    @RegisterExtension
    static final Workshop SHOP = new Workshop();

    private static final String ONE = "sources: {a: {file: a.csv}}\ntargets: [{file: out/x.csv}]";
    private static final String SPLIT =
            "sources: {a: {file: a.csv}}\ntargets: [{file: out, format: csv, file-name-column: name}]";

    @BeforeEach
    void writeSource() throws IOException {
        SHOP.write("a.csv", "id,name\n1,x.csv\n2,y.csv\n3,z.csv\n");
    }

    @Test
    void fileThatWasTidiedAwayAfterItsRenamingFailedIsMissed() throws IOException {
        Workshop.Load load = failsToRename();

        assertThat(tidyAway(".")).isOne();

        load.fails("is missing", "--restart-task");
    }

    @Test
    void fileThatWasRenamedAtTheSecondTryAndCollectedIsNotMissed() throws IOException {
        Workshop.Load load = failsToRename().diesAt("file.after-rename", 1);

        assertThat(tidyAway("x.csv")).isOne();

        load.succeeds();
        assertThat(SHOP.directory.resolve("out")).isEmptyDirectory();
    }

    @Test
    void restOfASplitTargetIsMissedOnceItIsTidiedAway() throws IOException {
        Workshop.Load load = SHOP.load(SPLIT).diesAt("file.after-rename", 1);

        assertThat(tidyAway(".")).isEqualTo(2);

        load.fails("is missing", "--restart-task");
    }

    @Test
    void filesOfASplitTargetThatWereCollectedAreNotMissed() throws IOException {
        Workshop.Load load = SHOP.load(SPLIT).diesAt("file.after-rename", 3);

        assertThat(tidyAway("")).isEqualTo(3);

        load.succeeds();
        assertThat(SHOP.directory.resolve("out")).isEmptyDirectory();
    }

    private static Workshop.Load failsToRename() throws IOException {
        Workshop.Load load = SHOP.load(ONE).diesAt("file.before-rename", 1);
        Path obstacle = SHOP.write("out/x.csv/in-the-way", "").getParent();
        load.fails("x.csv");
        DurableFiles.deleteTree(obstacle);
        return load;
    }

    private static int tidyAway(String prefix) throws IOException {
        File[] files = SHOP.directory.resolve("out").toFile().listFiles((directory, name) -> name.startsWith(prefix));
        for (File file : files) {
            Files.delete(file.toPath());
        }
        return files.length;
    }
}
