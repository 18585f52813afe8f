package dev.pawl.session.realtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.wire.ReaderState;
import dev.pawl.wire.RealTimeState;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class IgnoreListTest {
    private final RealTimeState.Builder state = RealTimeState.newBuilder()
            .putReaders(1, ReaderState.getDefaultInstance())
            .putReaders(2, ReaderState.getDefaultInstance());

    @Test
    void acknowledgedIdsStayUntilEveryOtherPartitionHasUsedItsConnectionSince() throws IOException {
        IgnoreList first = new IgnoreList(1, state.build());
        IgnoreList frozen = new IgnoreList(2, state.build());
        commit(first, "m");
        first.acknowledged();
        commit(first);
        first.acknowledged();

        commit(frozen);
        assertThat(frozen.contains("m")).isTrue();
        frozen.acknowledged();
        commit(frozen);

        assertThat(state.getWrittenList()).isEmpty();
    }

    @Test
    void idsInDoubtStayUntilEveryPartitionHasFoundTheQueueEmptyAnHourLater() throws IOException {
        commit(new IgnoreList(1, state.build()), "m");
        IgnoreList successor = new IgnoreList(1, state.build());
        ReaderState idle = ReaderState.newBuilder()
                .setEmptyMillis(IgnoreList.DOUBT.toMillis())
                .build();

        state.putReaders(1, idle);
        successor.acknowledged();
        commit(successor);
        assertThat(new IgnoreList(1, state.build()).contains("m")).isTrue();
        state.putReaders(2, idle);
        commit(successor);

        assertThat(state.getWrittenList()).isEmpty();
    }

    private void commit(IgnoreList list, String... ids) throws IOException {
        list.read(state.build());
        list.write(state.setCommitNumber(state.getCommitNumber() + 1), IgnoreList.pack(List.of(ids)), 0);
    }
}
