use super::Action::*;
use super::*;

const FREE: Limits = Limits { steps_left: usize::MAX, concurrency: usize::MAX };
const DIAMOND: [(usize, usize, bool); 4] = [(0, 1, false), (0, 2, false), (1, 3, false), (2, 3, false)];

fn graph(nodes: usize, edges: &[(usize, usize, bool)], limits: Limits, marks: &[(usize, Mark)]) -> Schedule {
    let edges = edges.iter().map(|&(source, target, has_condition)| Edge { source, target, has_condition });
    let mut schedule = Schedule::new(nodes, Routes::Edges(Edges::new(nodes, edges)), limits);
    for &(node, mark) in marks {
        schedule.mark(node, mark);
    }
    schedule
}

fn swarm(window: usize, least_distinct: usize, limits: Limits) -> Schedule {
    let mut schedule = Schedule::new(3, Routes::Handoffs(Handoffs::new(window, least_distinct)), limits);
    schedule.mark(0, Mark::Queued);
    schedule
}

/// The actions up to the first that needs the driver to report back, or ends the run.
fn actions(schedule: &mut Schedule) -> Vec<Action> {
    let mut actions = Vec::new();
    while matches!(actions.last(), None | Some(Start(_) | CarryOn(_) | Followed(..) | Close(_))) {
        actions.push(schedule.next_action());
    }
    actions
}

fn after(schedule: &mut Schedule, node: usize, mark: Mark) -> Vec<Action> {
    schedule.finish(node, mark);
    actions(schedule)
}

fn handing(schedule: &mut Schedule, node: usize, target: Option<usize>) -> Vec<Action> {
    assert_eq!(after(schedule, node, Mark::Complete), [Close(node), Choose(node)]);
    schedule.hand_off(target);
    actions(schedule)
}

#[test]
fn a_join_waits_for_all_of_its_sources() {
    let schedule = &mut graph(4, &DIAMOND, FREE, &[(0, Mark::Queued)]);
    assert_eq!(actions(schedule), [Start(0), Wait]);
    assert_eq!(after(schedule, 0, Mark::Complete), [Followed(0, vec![1, 2]), Close(0), Start(1), Start(2), Wait]);
    assert_eq!(after(schedule, 2, Mark::Complete), [Followed(2, vec![]), Close(2), Wait]);
    assert_eq!(after(schedule, 1, Mark::Complete), [Followed(1, vec![3]), Close(1), Start(3), Wait]);
    assert_eq!(after(schedule, 3, Mark::Complete), [Followed(3, vec![]), Close(3), End]);
}

#[test]
fn a_failure_frees_its_place_and_leads_nowhere() {
    let one = Limits { concurrency: 1, ..FREE };
    let schedule = &mut graph(4, &DIAMOND, one, &[(0, Mark::Complete), (1, Mark::Queued), (2, Mark::Queued)]);
    assert_eq!(actions(schedule), [Start(1), Wait]);
    assert_eq!(after(schedule, 1, Mark::Stopped), [Close(1), Start(2), Wait]);
    assert_eq!(after(schedule, 2, Mark::Complete), [Followed(2, vec![]), Close(2), End]);
}

#[test]
fn every_condition_of_a_target_has_to_hold() {
    for (last, expected) in
        [(true, vec![Followed(1, vec![2]), Start(2), Wait]), (false, vec![Followed(1, vec![]), End])]
    {
        let marks = [(0, Mark::Complete), (1, Mark::Complete), (1, Mark::Unfollowed)];
        let schedule = &mut graph(3, &[(0, 2, true), (1, 2, true)], FREE, &marks);
        assert_eq!(actions(schedule), [Test(0)]);
        schedule.open(true);
        assert_eq!(actions(schedule), [Test(1)]);
        schedule.open(last);
        assert_eq!(actions(schedule), expected);
    }
}

#[test]
fn a_cycle_ends_at_the_limit_of_steps() {
    let schedule = &mut graph(1, &[(0, 0, false)], Limits { steps_left: 2, ..FREE }, &[(0, Mark::Queued)]);
    assert_eq!(actions(schedule), [Start(0), Wait]);
    assert_eq!(after(schedule, 0, Mark::Complete), [Followed(0, vec![0]), Close(0), Start(0), Wait]);
    assert_eq!(after(schedule, 0, Mark::Complete), [Followed(0, vec![0]), Close(0), TooManySteps]);
}

#[test]
fn a_source_that_runs_again_holds_up_its_join() {
    let marks = [(1, Mark::Complete), (1, Mark::Queued), (2, Mark::Queued)];
    let schedule = &mut graph(4, &DIAMOND, FREE, &marks);
    assert_eq!(actions(schedule), [Start(1), Start(2), Wait]);
    assert_eq!(after(schedule, 2, Mark::Complete), [Followed(2, vec![]), Close(2), Wait]);
}

#[test]
fn a_pause_lets_what_has_begun_end_and_starts_nothing() {
    let queued = [0, 1, 2].map(|node| (node, Mark::Queued));
    let schedule = &mut graph(4, &[(1, 3, false)], Limits { concurrency: 2, ..FREE }, &queued);
    assert_eq!(actions(schedule), [Start(0), Start(1), Wait]);
    assert_eq!(after(schedule, 0, Mark::Paused), [Close(0), Wait]);
    assert_eq!(after(schedule, 1, Mark::Complete), [Close(1), End]);

    let marks = [(2, Mark::Queued), (0, Mark::Answered), (1, Mark::Complete), (1, Mark::Unfollowed)];
    let schedule = &mut graph(4, &[(1, 3, false)], FREE, &marks);
    assert_eq!(actions(schedule), [Followed(1, vec![3]), Start(0), Start(2), Start(3), Wait]);
}

#[test]
fn a_node_that_was_cut_off_goes_on_without_a_step_even_beside_a_pause() {
    let schedule = &mut graph(2, &[], Limits { steps_left: 0, ..FREE }, &[(0, Mark::Paused), (1, Mark::Running)]);
    assert_eq!(actions(schedule), [CarryOn(1), Wait]);
}

#[test]
fn a_guess_repeats_no_complete_node() {
    let marks = [(0, Mark::Complete), (1, Mark::Complete), (0, Mark::MaybeUnfollowed)];
    assert_eq!(actions(&mut graph(4, &DIAMOND, FREE, &marks)), [Followed(0, vec![2]), Start(2), Wait]);
}

#[test]
fn a_wide_join_runs_once() {
    const WIDTH: usize = 100_000;
    let edges: Vec<_> = (1..=WIDTH).map(|source| (source, 0, false)).collect();
    let marks: Vec<_> = (1..=WIDTH).map(|node| (node, Mark::Queued)).collect();
    let schedule = &mut graph(WIDTH + 1, &edges, FREE, &marks);
    assert_eq!(actions(schedule).len(), WIDTH + 1);
    let starts: Vec<_> =
        (1..=WIDTH).filter(|&node| after(schedule, node, Mark::Complete).contains(&Start(0))).collect();
    assert_eq!(starts, [WIDTH]);
}

#[test]
fn a_swarm_may_end_on_its_last_step() {
    for (target, ending) in [(None, End), (Some(0), TooManySteps)] {
        let schedule = &mut swarm(0, 0, Limits { steps_left: 2, ..FREE });
        assert_eq!(actions(schedule), [Start(0), Wait]);
        assert_eq!(handing(schedule, 0, Some(1)), [Followed(0, vec![1]), Start(1), Wait]);
        assert_eq!(handing(schedule, 1, target), [Followed(1, Vec::from_iter(target)), ending]);
    }
}

#[test]
fn a_swarm_is_stopped_once_a_full_window_has_too_few_nodes() {
    let schedule = &mut swarm(3, 3, FREE);
    actions(schedule);
    for (node, target) in [(0, 1), (1, 2), (2, 1)] {
        assert_eq!(handing(schedule, node, Some(target)).last(), Some(&Wait));
    }
    assert_eq!(handing(schedule, 1, Some(2)), [Followed(1, vec![2]), Repeats(2)]);
}
