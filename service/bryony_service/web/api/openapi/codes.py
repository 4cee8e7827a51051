"""Every error code, by its status. docs/errors.md says what each means, and a test holds both to the source."""

_LISTED = {
    400: """
        doubtful_header doubtful_rows idempotency_key_required invalid_idempotency_key invalid_json invalid_request
        invalid_seed no_guests no_header not_csv too_many_columns too_many_rows unknown_encoding wrong_encoding
    """,
    401: "bad_code bad_ticket ticket_expired unauthorized",
    403: "forbidden",
    404: """
        approval_not_found day_not_found event_not_found file_not_found game_not_found house_not_found not_found
        player_not_found round_not_found table_not_found token_not_found
    """,
    405: "method_not_allowed",
    408: "request_timeout",
    409: """
        all_men_placed already_barred already_entered already_reversed already_revoked already_seated balance_limit
        bank_cannot_cover betting_closed betting_open buy_in_limit clocks_running clocks_stopped day_not_closed
        day_open enough_players exclusion_stands game_off game_on house_exists insufficient_funds log_damaged
        loss_limit must_place must_remove no_mill no_throw_due not_away not_barred not_due not_enough_players
        not_seated not_your_turn nothing_staked nothing_to_challenge own_request player_barred prisoners_in_play
        rebuild_overtaken ref_taken requester_revoked round_ended round_live round_not_settled same_throw seat_in_use
        seeded_table self_excluded stake_in_play table_closed table_closing table_full table_open table_paused
        too_many_approvals too_many_closes too_many_counts too_many_moves too_many_tables vault_cannot_cover wrong_day
        wrong_round wrong_step
    """,
    413: "body_too_large",
    422: """
        above_max_bet bad_house_name bad_id below_min_bet bid_too_high bid_too_low card_does_not_fit card_not_held
        dealer_must_bid idempotency_key_reused illegal_move impossible_cut_off impossible_day impossible_throw
        last_card man_in_mill must_discard must_draw must_follow_suit must_trump no_enemy_man no_such_bet
        not_a_command not_a_set not_adjacent not_in_widow not_on_table not_on_the_mat not_recordable not_reversible
        not_your_man nothing_to_draw player_and_role point_taken position_beyond_log repeated_player sequel_needed
        stake_too_high too_early_to_call too_many_rows unknown_bet unknown_card unknown_game unknown_time_zone
        unknown_version viewer_without_table wrong_face wrong_sum
    """,
    429: "too_many_exports too_many_requests too_many_streams too_many_uploads",
    431: "headers_too_large",
    500: "internal_error",
    503: """
        database_unavailable log_damaged overloaded report_behind shutting_down too_many_connections too_many_streams
    """,
}

CODES = {status: codes.split() for status, codes in _LISTED.items()}
