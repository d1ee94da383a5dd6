package dev.topiccache.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FaultInjectorTest {
    private final FaultInjector faults = new FaultInjector();

    @ParameterizedTest
    @ValueSource(strings = {"Appender.apend", "Appender.", "append", "LogReader.append", "Log.rows", ""})
    void refusesAFaultForAStepThatDoesNotExist(String name) {
        String message =
                "there is no step named \"" + name + "\"; a name is a role and its method, such as Appender.append";

        assertThatThrownBy(() -> faults.always(name, FaultInjector.lostAnswer()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage(message);
        assertThatThrownBy(() -> faults.once(name, FaultInjector.lostAnswer()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Log.", "LogReader.rowz", "rows", "Appender.append."})
    void refusesToCountStepsThatDoNotExist(String prefix) {
        assertThatThrownBy(() -> faults.steps(prefix))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("no step's name starts with \"" + prefix + "\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "Log", "LogReader.", "LogReader.rows", "Transfer.switchMode", "MessageStore.check"})
    void countsByAnyPrefixOfAName(String prefix) {
        assertThat(faults.steps(prefix)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Appender.append", "LogReader.rowsAndState", "MessageStore.watch", "MessageStore.close"})
    void takesAFaultForAnyMethodOfARole(String name) {
        assertThatCode(() -> faults.always(name, FaultInjector.lostAnswer())).doesNotThrowAnyException();
        assertThatCode(() -> faults.once(name, FaultInjector.lostAnswer())).doesNotThrowAnyException();
    }
}
