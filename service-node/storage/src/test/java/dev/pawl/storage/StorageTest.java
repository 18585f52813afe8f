package dev.pawl.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.ids.RunId;
import dev.pawl.wire.FolderFiles;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StorageTest {
    @TempDir
    Path root;

    private Storage storage;

    @BeforeEach
    void createStorage() throws IOException {
        storage = Storage.create(root, "ours");
    }

    @Test
    void refusesAnotherClustersStorageAndANewerFormat() throws IOException {
        assertThatThrownBy(() -> Storage.open(root, "theirs")).hasMessageContaining("cluster ours, not of theirs");
        Files.writeString(root.resolve(Storage.MARKER), "format=2\ncluster-id=ours\n");
        assertThatThrownBy(() -> Storage.open(root, "ours")).hasMessageContaining("format 2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /mnt/pawl data/x | rw,hard,lookupcache=pos       |
            /mnt/pawl data   | rw,hard,lookupcache=none      |
            /mnt/pawl data/x | rw,hard                       | lookupcache=positive
            /mnt/pawl data/x | rw,soft,lookupcache=pos       | use hard
            /mnt/pawl data/x | rw,hard,nocto,lookupcache=pos | use cto
            /mnt/pawl data2  | rw,soft                       |
            """)
    void refusesNfsMountsOnWhichTheFenceWouldNotHold(String directory, String options, String mend) {
        String table = "/dev/vda / ext4 rw 0 0\nfiler:/pawl /mnt/pawl\\040data nfs4 " + options + " 0 0\n";
        Mount mount = Mount.find(table, Path.of(directory)).orElseThrow();
        if (mend == null) {
            assertThat(mount.faults()).isEmpty();
        } else {
            assertThat(mount.faults()).singleElement().asString().contains(mend);
        }
    }

    @Test
    void folderDigestDependsOnContentAloneAndFindsDamage() throws IOException {
        FolderFiles files =
                FolderFiles.newBuilder().putFiles("b", "2").putFiles("a", "1").build();
        String digest = storage.folders().put(files);

        assertThat(storage.folders()
                        .put(FolderFiles.newBuilder()
                                .putFiles("a", "1")
                                .putFiles("b", "2")
                                .build()))
                .isEqualTo(digest);
        assertThat(storage.folders().get(digest)).isEqualTo(files);
        Files.writeString(root.resolve("folders").resolve(digest), "edited");
        assertThatThrownBy(() -> storage.folders().get(digest)).hasMessageContaining("damaged");
    }

    @Test
    void logsAreReadFromAnOffset() throws IOException {
        assertThat(storage.logs().read(new RunId(7), 1, 0, 10).size()).isZero();
        storage.logs().append(new RunId(7), 1, "one\n");
        storage.logs().append(new RunId(7), 1, "two\n");

        assertThat(storage.logs().read(new RunId(7), 1, 4, 3).bytes().toStringUtf8())
                .isEqualTo("two");
        assertThat(storage.logs().read(new RunId(7), 1, 99, 3).bytes()).isEmpty();
    }

    @Test
    void incarnationsKeepRevocationsTombstonesAndResultsApart() throws IOException {
        Incarnations incarnations = storage.incarnations();
        incarnations.revoke("a");
        incarnations.revoke("a");
        Files.createFile(incarnations.tombstone("b"));
        incarnations.storeResult("a", Result.newBuilder().setToken(4).build());

        assertThat(incarnations.isRevoked("a") && incarnations.isDead("b")).isTrue();
        assertThat(incarnations.isRevoked("b") || incarnations.isDead("a")).isFalse();
        assertThat(incarnations.results("a")).extracting(Result::getToken).containsExactly(4L);
        assertThat(incarnations.results("b")).isEmpty();
    }
}
