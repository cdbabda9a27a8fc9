import { useHospital } from '../governance/hospital.fixture.js';

export const h = useHospital();
