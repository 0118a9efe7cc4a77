# The tables in this folder: the positive class, and the order of levels where it is not the
# order in which they first appear. The target is the last column. Credits are in docs/data.md.
german_credit:
  positive: bad
  levels:
    checking_status: [<0, 0<=X<200, '>=200', no checking]
    credit_history: [no credits/all paid, all paid, existing paid, delayed previously, critical/other
        existing credit]
    purpose: [new car, used car, furniture/equipment, radio/tv, domestic appliance, repairs, education,
      vacation, retraining, business, other]
    savings_status: [<100, 100<=X<500, 500<=X<1000, '>=1000', no known savings]
    employment: [unemployed, <1, 1<=X<4, 4<=X<7, '>=7']
    personal_status: [male div/sep, female div/dep/mar, male single, male mar/wid, female single]
    other_parties: [none, co applicant, guarantor]
    property_magnitude: [real estate, life insurance, car, no known property]
    other_payment_plans: [bank, stores, none]
    housing: [rent, own, for free]
    job: [unemp/unskilled non res, unskilled resident, skilled, high qualif/self emp/mgmt]
    own_telephone: [none, 'yes']
    foreign_worker: ['yes', 'no']
    class: [good, bad]
vote:
  positive: republican
  other_levels: ["n", "y"]
  levels: {Class: [democrat, republican]}
watermelon2: &watermelon
  positive: 是
  levels: {色泽: [青绿, 乌黑, 浅白]}
watermelon2_missing: *watermelon
watermelon3: *watermelon
loan: {positive: "yes"}
ten_points: {positive: null}
debt: {positive: "yes"}
weather: &weather
  positive: "yes"
  levels: {windy: ["TRUE", "FALSE"], play: ["yes", "no"]}
weather_nominal: *weather
weather_id: *weather
